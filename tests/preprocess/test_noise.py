import numpy as np
import pytest
import pywt
from support import mixtures

import overtone
from overtone.preprocess import NoiseFilter, WaveletPacket


def test_wavelet_packets_match_pywavelets_own_tree():
    clean = np.sin(np.arange(601) / 40)
    noisy = clean + np.random.default_rng(0).normal(0, 0.05, 601)
    tree = pywt.WaveletPacket(noisy, "sym6", maxlevel=5)
    threshold = np.median(abs(tree["d"].data)) / 0.6745 * np.sqrt(2 * np.log(601))
    for node in tree.get_level(5)[1:]:
        node.data = pywt.threshold(node.data, threshold, "soft")
    (ours,) = WaveletPacket().fit_transform([noisy])
    np.testing.assert_allclose(ours, tree.reconstruct(), atol=1e-10)
    assert np.std(ours - clean) < 0.4 * np.std(noisy - clean)


def test_the_noise_filter_drops_planted_noise_from_negative_absorbance():
    random, samples = np.random.default_rng(0), np.arange(60) // 3
    X = -2 + random.normal(0, 0.1, (20, 30))[samples]
    X += random.normal(size=(60, 30)) * np.where(np.arange(30) < 24, 0.001, 0.05)
    step = NoiseFilter().fit(X, samples=samples)
    scans = X.reshape(20, 3, 30)
    np.testing.assert_allclose(step.variation_, (scans.std(1, ddof=1) / abs(scans.mean(1))).mean(0))
    assert step.get_support(indices=True).tolist() == list(range(24))


def test_the_noise_filter_sees_the_scans_even_when_they_are_averaged():
    result = overtone.calibrate(
        mixtures(scans=3), "fat", method="noise-filter+snv+pls-ann", mean_scans=True
    )
    assert result.to_dict()["method"] == "noise-filter+mean-scans+snv+pls-ann"
    assert len(result.estimator.steps_[-1][1].residuals_) == 60
    with pytest.raises(overtone.OvertoneError, match="Step noise-filter: It needs repeat scans"):
        overtone.calibrate(mixtures(), "fat", method="sipls+noise-filter")
