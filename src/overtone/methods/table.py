"""Every step and named chain, as text: help and docs read this without importing an estimator."""

from typing import NamedTuple


class Row(NamedTuple):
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
    "crop": Row("preprocess.Crop", "Keep or drop ranges of the axis"),
    "absorbance": Row("preprocess.Absorbance", "log10(1/T), from transmittance or reflectance"),
    "snv": Row("preprocess.SNV", "Standard normal variate"),
    "msc": Row("preprocess.MSC", "Multiplicative scatter correction"),
    "emsc": Row("preprocess.EMSC", "Extended MSC, with a polynomial offset"),
    "detrend": Row("preprocess.Detrend", "Subtract a polynomial"),
    "savgol": Row("preprocess.SavitzkyGolay", "Savitzky-Golay smoothing or derivative"),
    "gap-segment": Row("preprocess.GapSegment", "Norris-Williams derivative"),
    "moving-average": Row("preprocess.MovingAverage", "Mean of neighbouring points"),
    "normalise": Row("preprocess.Normalisation", "Scale each spectrum to a size of 1"),
    "autoscale": Row("preprocess.Autoscale", "Scale each column to unit variance"),
    "baseline": Row("preprocess.Baseline", "Subtract a line that runs under the peaks"),
    "resample": Row("preprocess.Resample", "Interpolate onto even steps"),
    "wpt": Row("preprocess.WaveletPacket", "Wavelet packet denoising"),
    "pca": Row("preprocess.PCA", "Principal component scores"),
    "noise-filter": Row("preprocess.NoiseFilter", "Drop points where repeat scans disagree"),
    "mean-scans": Row("preprocess.MeanScans", "Fit later steps to each sample's mean spectrum"),
    "ipls": Row("selection.IPLS", "The best interval of an even split"),
    "sipls": Row("selection.SiPLS", "The best combination of intervals"),
    "anova": Row("selection.ANOVA", "Points that differ between high and low, or classes"),
    "firefly": Row("selection.Firefly", "A swarm search for the best set of points"),
    "spa": Row("selection.SPA", "Successive projections: a few unlike points"),
    "cars": Row("selection.CARS", "Competitive adaptive reweighted sampling"),
    "vip": Row("selection.VIP", "Variable importance in projection"),
    "uve": Row("selection.UVE", "Uninformative variable elimination"),
    "pls": Row("models.PLS", "Partial least squares; PLS-DA for classes", "models.PLSDA"),
    "pcr": Row("models.PCR", "Principal component regression", "models.PCRClassifier"),
    "graded-pls-da": Row("models.GradedPLSDA", "For classes with an order", "models.GradedPLSDA"),
    "ridge": Row("models.Ridge", "Ridge regression", "models.RidgeClassifier"),
    "smlr": Row("models.SMLR", "Stepwise regression: a short equation", "models.SMLRClassifier"),
    "peak": Row("models.Peak", "A straight line on one band, with its detection limit"),
    "pls-ann": Row(
        "models.PLSANN", "PLS plus a network on its residuals", "models.PLSANNClassifier"
    ),
    "bpann": Row(
        "models.BPANN", "PCA and a network, by gradient descent", "models.BPANNClassifier"
    ),
    "bpnn": Row(
        "models.BPNN", "PCA and a network, by Levenberg-Marquardt", "models.BPNNClassifier"
    ),
    "grnn": Row("models.GRNN", "General regression neural network", "models.GRNNClassifier"),
    "elm": Row("models.ELM", "Extreme learning machine", "models.ELMClassifier"),
    "svm": Row("models.SVM", "Support vector machine, RBF kernel", "models.SVMClassifier"),
    "ls-svm": Row("models.LSSVM", "Least-squares SVM, RBF kernel", "models.LSSVMClassifier"),
    "dd-simca": Row("models.DDSIMCA", "One-class screening, for --authentic", "models.DDSIMCA"),
    "gp": Row("models.GP", "Gaussian process that weighs the bands", "models.GPClassifier"),
    "auto": Row("methods.Auto", "The default: many models, weighed", "methods.AutoClassifier"),
}

_DERIVATIVES = "savgol(window=7|15|25,deriv=1|2)"
NAMED_CHAINS = {
    "tuned-pls": NamedChain(
        f"(msc|((none|snv)+(none|{_DERIVATIVES}))|({_DERIVATIVES}+snv))+pls",
        "PLS after the best of 21 preprocessings",
    ),
    "si-bpann": NamedChain("sipls+bpann", "Cocoa paper: a network on SiPLS's intervals"),
    "anova-smlr": NamedChain("anova+smlr", "Olive oil paper: an equation in a few wavelengths"),
    "fa-elm": NamedChain("firefly+elm", "Grape seed oil paper"),
    "spa-elm": NamedChain("spa+elm", "Grape seed oil paper"),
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
