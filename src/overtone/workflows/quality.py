"""Faults that spectra show without any lab value: noise, saturation and scans that disagree."""

import numpy as np
from scipy.ndimage import binary_closing, binary_opening, median_filter

from overtone.arrays import MAD_TO_SD, Floats, Indices, Mask
from overtone.assessment.domain import spectral_views
from overtone.data.axis import gaps, runs
from overtone.data.spectra import sample_means
from overtone.runtime.expansions import squared_distances

_ORDER, _GAIN = 4, np.sqrt(70)  # a fourth difference magnifies white noise by √70
_NOISY = 5  # times the median noise
_HARMLESS = 0.1  # of the spread among samples
_DARK = 2.5  # in absorbance
_LEAST_CROWD = 0.1  # of the scans: so many that are alike are a change, and no accident
_ROUGH, _ALONE = 3, 8  # times the usual
_MOST_COMPARED = 300


def noise(X: Floats, axis: Floats) -> tuple[Floats, Mask]:
    """Each point's noise, as a standard deviation, and the points where it stands out and matters.

    A fourth difference removes smooth bands. Sharp ones that all spectra share go with the median.
    """
    own = X - np.median(X, axis=0) if len(X) >= 10 else X
    level = np.full(len(axis), np.nan)
    for run in runs(gaps(axis)):
        if run.stop - run.start > _ORDER:
            rough = np.median(np.abs(np.diff(own[:, run], _ORDER)), axis=0) * MAD_TO_SD / _GAIN
            level[run] = np.pad(median_filter(rough, 5, mode="mirror"), _ORDER // 2, "edge")
    if np.isnan(level).all() or len(X) < 10:
        return level, np.zeros(len(axis), dtype=bool)
    shapes = own - np.median(own, axis=1, keepdims=True)
    spread = np.median(np.abs(shapes), axis=0) * MAD_TO_SD
    noisy = (level > _NOISY * np.nanmedian(level)) & (level > _HARMLESS * spread)
    # Near neighbours are one band, and a few points alone are a step between detectors.
    joined = noisy | binary_closing(noisy, np.ones(max(3, len(axis) // 50)))
    return level, binary_opening(joined, np.ones(_ORDER + 2))


def saturated(X: Floats, signal: str | None, noisy: Mask) -> Mask:
    """Points where a spectrum is cut flat at the end of the scale, or where darkness brings noise.

    Darkness alone is no fault: instruments for transmission work well at an absorbance of 5.
    """
    found = np.zeros(X.shape[1], dtype=bool)
    for end in (X.min(), X.max()):
        at_end = end == X
        found |= binary_opening(at_end[at_end.sum(axis=1) >= 3], np.ones((1, 3))).any(axis=0)
    if signal == "absorbance":
        found |= noisy & (np.median(X, axis=0) > _DARK)
    elif signal in ("reflectance", "transmittance"):
        whole = 100 if (X > 2).mean() > 0.1 else 1
        found |= noisy & (np.median(X, axis=0) < whole * 10**-_DARK)
    return found


def bad_scans(X: Floats, axis: Floats) -> Mask:
    """Scans that are noisy or spiked, lack the others' bands, or have few like them.

    Unlike the domain check, these hold where several scans share one fault.
    """
    is_bad = np.zeros(len(X), dtype=bool)
    if len(X) < 10:
        return is_bad
    views = [view(X) for view in spectral_views(axis)]
    for own in views:
        own = own - np.median(own, axis=0)
        others = own[:: -(-len(X) // _MOST_COMPARED)]
        crowd = max(2, round(_LEAST_CROWD * len(others)))
        reach = np.sqrt(np.partition(squared_distances(own, others), crowd, axis=1)[:, crowd])
        is_bad |= reach > _ALONE * np.quantile(reach, 0.75)
    if len(views) == 1:
        return is_bad
    roughness = np.diff(X - np.median(X, axis=0), _ORDER).std(axis=1)
    is_bad |= roughness > _ROUGH * np.quantile(roughness, 0.75)
    bands = np.median(views[-1], axis=0)
    likeness = views[-1] @ bands / (bands @ bands or 1)
    return is_bad | (likeness < 0.4 * np.median(likeness)) & (np.quantile(likeness, 0.3) > 0.8)


def scan_differences(X: Floats, samples: Indices) -> Floats:
    """The standard deviation among each sample's scans, pooled over the axis. NaN for one scan."""
    freedom = np.bincount(samples) - 1
    if not freedom.any():
        return np.full(len(freedom), np.nan)
    deviations = sample_means(X, samples)[samples]
    deviations -= X
    squares = np.vecdot(deviations, deviations) / X.shape[1]
    return np.sqrt(np.bincount(samples, squares) / np.where(freedom > 0, freedom, np.nan))
