from typing import ClassVar

from overtone.estimator import Training, Transformer
from overtone.estimator.settings import setting, with_settings
from overtone.options.rules import one_of, positive
from overtone.runtime.curves import RemoveBaseline
from overtone.runtime.operations import Operation


@with_settings
class Baseline(Transformer):
    """Subtracts a smooth line that runs under the peaks of each spectrum.

    Parameters
    ----------
    method : {"asls", "arpls", "airpls", "rubberband"}
        As in pybaselines.
    lam : float
        The line's stiffness, for all but `rubberband`.

    References
    ----------
    Eilers and Boelens (2005), Baseline correction with asymmetric least squares smoothing.

    Zhang, Chen and Liang (2010), Analyst 135, 1138–1146, for `airpls`.

    Baek, Park, Ahn and Choo (2015), Analyst 140, 250–257, for `arpls`.
    """

    method: str = setting("asls", one_of(*RemoveBaseline.METHODS))
    lam: float = setting(1e6, positive(1e12))
    row_wise: ClassVar[bool] = True

    def _learn(self, data: Training) -> Operation:
        # pentapy is twice as fast. Stiffer lines, and weights near 0, need SciPy's steadier solver.
        by_pentapy = self.method == "asls" and float(self.lam) <= 1e6
        return RemoveBaseline(self.method, float(self.lam), data.axis, by_pentapy)
