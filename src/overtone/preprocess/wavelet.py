from typing import ClassVar

import pywt

from overtone.estimator import Training, Transformer
from overtone.estimator.settings import Rule, setting, whole, with_settings
from overtone.runtime.curves import ShrinkWavelets
from overtone.runtime.operations import Operation

_WAVELET = Rule("a discrete wavelet such as sym6", lambda v: v in pywt.wavelist(kind="discrete"))


@with_settings
class WaveletPacket(Transformer):
    """Denoises each spectrum by Donoho and Johnstone's universal soft threshold, σ·√(2 ln n).

    σ comes from the median size of the finest details. The smoothest packet is left as it is.

    Parameters
    ----------
    levels : int
        How deep the packets are split, or as deep as the spectrum's length allows.
    wavelet : str
        A discrete wavelet, as PyWavelets names it.

    References
    ----------
    Donoho and Johnstone (1994), Biometrika 81, 425–455.
    """

    levels: int = setting(5, whole(1, 10))
    wavelet: str = setting("sym6", _WAVELET)
    row_wise: ClassVar[bool] = True

    def _learn(self, data: Training) -> Operation:
        return ShrinkWavelets(self.wavelet, int(self.levels), data.axis)
