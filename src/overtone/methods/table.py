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
    "ipls": Row("selection.IPLS", "The best interval of an even split"),
    "sipls": Row("selection.SiPLS", "The best combination of intervals"),
    "pls": Row("models.PLS", "Partial least squares; PLS-DA for classes", "models.PLSDA"),
    "pcr": Row("models.PCR", "Principal component regression", "models.PCRClassifier"),
}

_DERIVATIVES = "savgol(window=7|15|25,deriv=1|2)"
NAMED_CHAINS = {
    "tuned-pls": NamedChain(
        f"(msc|((none|snv)+(none|{_DERIVATIVES}))|({_DERIVATIVES}+snv))+pls",
        "PLS after the best of 21 preprocessings",
    ),
}

ALIASES = {"pls-da": "pls", "normalize": "normalise"}
DEFAULT = "tuned-pls"
