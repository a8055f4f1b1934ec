"""Steps that change spectra without looking at lab values."""

from overtone.lazy import exports

__getattr__, __all__ = exports(
    __name__,
    {
        "absorbance": ["Absorbance"],
        "autoscale": ["Autoscale"],
        "baseline": ["Baseline"],
        "crop": ["Crop"],
        "gap_segment": ["GapSegment"],
        "normalise": ["SNV", "Normalisation"],
        "pca": ["PCA"],
        "resample": ["Resample"],
        "savgol": ["MovingAverage", "SavitzkyGolay"],
        "scans": ["MeanScans", "NoiseFilter"],
        "wavelet": ["WaveletPacket"],
        "scatter": ["EMSC", "MSC", "Detrend"],
    },
)
