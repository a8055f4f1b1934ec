"""Every step and named chain, as text: help and docs read this without importing an estimator."""

from typing import NamedTuple


class StepRow(NamedTuple):
    """`path` is below `overtone`. A model names its form for classes too, if it has one."""

    path: str
    summary: str
    classifier: str | None = None

    @property
    def package(self) -> str:
        return self.path.partition(".")[0]

    @property
    def takes_quantities(self) -> bool:
        return self.path != self.classifier

    @property
    def predicts(self) -> bool:
        return self.package not in ("preprocess", "selection")


class NamedChain(NamedTuple):
    chain: str
    summary: str


STEPS = {
    "crop": StepRow("preprocess.Crop", "Keep or drop ranges of the axis"),
    "absorbance": StepRow("preprocess.Absorbance", "log10(1/T), from transmittance or reflectance"),
    "splice": StepRow("preprocess.Splice", "Remove the steps between detectors"),
    "snv": StepRow("preprocess.SNV", "Standard normal variate"),
    "msc": StepRow("preprocess.MSC", "Multiplicative scatter correction"),
    "emsc": StepRow("preprocess.EMSC", "Extended MSC, with a polynomial offset"),
    "detrend": StepRow("preprocess.Detrend", "Subtract a polynomial"),
    "savgol": StepRow("preprocess.SavitzkyGolay", "Savitzky-Golay smoothing or derivative"),
    "gap-segment": StepRow("preprocess.GapSegment", "Norris-Williams derivative"),
    "moving-average": StepRow("preprocess.MovingAverage", "Mean of neighbouring points"),
    "normalise": StepRow("preprocess.Normalisation", "Scale each spectrum to a size of 1"),
    "autoscale": StepRow("preprocess.Autoscale", "Scale each column to unit variance"),
    "baseline": StepRow("preprocess.Baseline", "Subtract a line that runs under the peaks"),
    "resample": StepRow("preprocess.Resample", "Interpolate onto even steps"),
    "wpt": StepRow("preprocess.WaveletPacket", "Wavelet packet denoising"),
    "pca": StepRow("preprocess.PCA", "Principal component scores"),
    "opls": StepRow("preprocess.OPLS", "Remove the part of a PLS model that predicts nothing"),
    "epo": StepRow("preprocess.EPO", "Remove what varies among repeat scans, or batches"),
    "noise-filter": StepRow("preprocess.NoiseFilter", "Drop points where repeat scans disagree"),
    "mean-scans": StepRow("preprocess.MeanScans", "Fit later steps to each sample's mean spectrum"),
    "ipls": StepRow("selection.IPLS", "The best interval of an even split"),
    "sipls": StepRow("selection.SiPLS", "The best combination of intervals"),
    "anova": StepRow("selection.ANOVA", "Points that differ between high and low, or classes"),
    "firefly": StepRow("selection.Firefly", "A swarm search for the best set of points"),
    "spa": StepRow("selection.SPA", "Successive projections: a few unlike points"),
    "cars": StepRow("selection.CARS", "Competitive adaptive reweighted sampling"),
    "vip": StepRow("selection.VIP", "Variable importance in projection"),
    "uve": StepRow("selection.UVE", "Uninformative variable elimination"),
    "pls": StepRow("models.PLS", "Partial least squares; PLS-DA for classes", "models.PLSDA"),
    "pls2": StepRow("models.PLS2", "One PLS model of all the targets", "models.PLSDA"),
    "local-pls": StepRow("models.LocalPLS", "PLS on each spectrum's nearest neighbours"),
    "pcr": StepRow("models.PCR", "Principal component regression", "models.PCRClassifier"),
    "graded-pls-da": StepRow(
        "models.GradedPLSDA", "For classes with an order", "models.GradedPLSDA"
    ),
    "lda": StepRow("models.LDA", "Linear discriminant analysis, for classes", "models.LDA"),
    "ridge": StepRow("models.Ridge", "Ridge regression", "models.RidgeClassifier"),
    "smlr": StepRow(
        "models.SMLR", "Stepwise regression: a short equation", "models.SMLRClassifier"
    ),
    "peak": StepRow("models.Peak", "A straight line on one band, with its detection limit"),
    "pls-ann": StepRow(
        "models.PLSANN", "PLS plus a network on its residuals", "models.PLSANNClassifier"
    ),
    "bpann": StepRow(
        "models.BPANN", "PCA and a network, by gradient descent", "models.BPANNClassifier"
    ),
    "bpnn": StepRow(
        "models.BPNN", "PCA and a network, by Levenberg-Marquardt", "models.BPNNClassifier"
    ),
    "grnn": StepRow("models.GRNN", "General regression neural network", "models.GRNNClassifier"),
    "elm": StepRow("models.ELM", "Extreme learning machine", "models.ELMClassifier"),
    "svm": StepRow("models.SVM", "Support vector machine, RBF kernel", "models.SVMClassifier"),
    "ls-svm": StepRow("models.LSSVM", "Least-squares SVM, RBF kernel", "models.LSSVMClassifier"),
    "dd-simca": StepRow(
        "models.DDSIMCA", "One-class screening, of the authentic class", "models.DDSIMCA"
    ),
    "simca": StepRow(
        "models.SIMCA", "A model of each class; may say none of these", "models.SIMCA"
    ),
    "gp": StepRow("models.GP", "Gaussian process that weighs the bands", "models.GPClassifier"),
    "auto": StepRow("methods.Auto", "The default: many models, weighed", "methods.AutoClassifier"),
}

_DERIVATIVES = "savgol(window=7|15|25,deriv=1|2)"
NAMED_CHAINS = {
    "tuned-pls": NamedChain(
        f"(msc|((none|snv)+(none|{_DERIVATIVES}))|({_DERIVATIVES}+snv))+pls",
        "PLS after the best of 21 preprocessings",
    ),
    "si-bpann": NamedChain("sipls+bpann", "Cocoa paper: a network on SiPLS's intervals"),
    "anova-smlr": NamedChain("anova+smlr", "Olive oil paper: an equation in a few wavelengths"),
    "fa-elm": NamedChain("firefly+elm", "Grape seed oil paper: fireflies alone"),
    "spa-elm": NamedChain("spa+elm", "Grape seed oil paper: SPA alone"),
    "fa-spa-elm": NamedChain("firefly+spa+elm", "Grape seed oil paper: its best"),
}

PAPERS = {
    "cocoa": "Cocoa: interval PLS and a network",
    "bayberry": "Bayberry: wavelets and PLS-ANN",
    "olive-oil": "Olive oil: an equation in a few wavelengths",
    "wheat-flour": "Wheat flour: terahertz, GRNN and BPNN",
    "grape-seed-oil": "Grape seed oil: fireflies, SPA and ELM",
}

ALIASES = {"pls-da": "pls", "normalize": "normalise"}
DEFAULT, DEFAULT_ONE_CLASS = "auto", "snv+dd-simca"
PLAIN_PLS = "pls"
