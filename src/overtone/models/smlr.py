import numpy as np
from scipy.special import fdtrc

from overtone import progress
from overtone.arrays import Floats
from overtone.engines.pls import response_basis
from overtone.errors import OvertoneError
from overtone.estimator import Classifier, Finding, Regressor, Step, Training
from overtone.estimator.settings import setting, with_settings
from overtone.options.rules import positive, whole
from overtone.runtime.operations import Affine, Composition, Operation, Pick

_ROUNDING = 1e-14
_SAMPLES_FOR_A_TERM = 5


@with_settings
class BaseSMLR(Step):
    """It works on sample means, forward and backward by partial F test. For classes the test is on
    Wilks's lambda, as in stepwise discriminant analysis.

    Parameters
    ----------
    max_variables : int or None
        The most points in the equation. None is one for five samples, up to 30. Among hundreds of
        points, some always pass the test by chance.
    enter : float
        The p-value below which a point enters.
    remove : float
        The p-value above which it leaves again.

    Attributes
    ----------
    columns_ : list of int
        The kept columns in order of entry, counted along the ascending axis.
    path_ : list of tuple
        The columns after each step.
    coef_ : ndarray of shape (n_outputs, n_kept)
        The coefficients of `columns_`, for the quantity or for each class.
    intercept_ : ndarray of shape (n_outputs,)
        The equations' constants.

    References
    ----------
    Efroymson (1960), in Ralston and Wilf, Mathematical Methods for Digital Computers, Wiley.
    """

    max_variables: int | None = setting(None, whole(1, 200))
    enter: float = setting(0.05, positive(1))
    remove: float = setting(0.10, positive(1))

    def check(self, data: Training) -> None:
        super().check(data)
        if self.remove < self.enter:
            raise OvertoneError("remove must be at least enter, or a point would enter and leave.")

    def _learn(self, data: Training) -> Operation:
        data = data.per_sample()
        mean, centre = data.X.mean(axis=0), data.Y.mean(axis=0)
        X, Y = data.X - mean, data.Y - centre
        self.columns_ = self._step_through(X, Y @ response_basis(Y))
        coefficients = np.linalg.lstsq(X[:, self.columns_], Y)[0]
        model = Affine.centred(mean[self.columns_], coefficients, centre)
        self.coef_, self.intercept_ = coefficients.T, model.offset
        self.axis_, self._labels = data.axis[self.columns_], list(map(str, data.classes))
        return Composition((Pick(np.array(self.columns_)), model))

    def _step_through(self, X: Floats, Y: Floats) -> list[int]:
        rows, responses = Y.shape
        most = self.max_variables or min(30, rows // _SAMPLES_FOR_A_TERM)
        most = max(1, min(most, X.shape[1], rows - responses - 2))
        wholes = np.einsum("ij,ij->j", X, X)
        columns: list[int] = []
        self.path_: list[tuple[int, ...]] = []

        def p_value(odds: float, others: int) -> float:
            freedom = max(rows - others - responses - 1, 1)
            return fdtrc(responses, freedom, odds * freedom / responses)

        while len(set(map(frozenset, self.path_))) == len(self.path_):
            progress.checkpoint()
            basis, triangle = np.linalg.qr(X[:, columns])
            residuals = Y - basis @ (basis.T @ Y)
            errors = residuals.T @ residuals + _ROUNDING * (np.vdot(Y, Y) or 1) * np.eye(responses)
            whitening = np.linalg.inv(np.linalg.cholesky(errors)).T
            if len(columns) > 1:
                inverse = np.linalg.inv(triangle)
                odds = np.square(inverse @ basis.T @ Y @ whitening).sum(1) / (inverse**2).sum(1)
                if p_value(odds.min(), len(columns) - 1) > self.remove:
                    del columns[odds.argmin()]
                    self.path_.append(tuple(columns))
                    continue
            # The residuals lie outside the basis, so they see only what it leaves of each column.
            norms = wholes - np.square(basis.T @ X).sum(axis=0)
            gains = np.square((residuals @ whitening).T @ X).sum(axis=0)
            gains /= np.where(norms > _ROUNDING * wholes, norms, np.inf)
            best = int(gains.argmax())
            passes = (
                p_value(gains[best] / max(1 - gains[best], _ROUNDING), len(columns)) < self.enter
            )
            if not passes and not columns:
                self.caveat_ = "No variable was significant, so the best one was kept."
                return [best]
            if not passes or len(columns) == most:
                break
            columns.append(best)
            self.path_.append(tuple(columns))
        return columns

    def summary(self) -> str:
        if self._labels:
            return "points " + ", ".join(f"{position:g}" for position in self.axis_)
        terms = zip(self.coef_[0], self.axis_, strict=True)
        rest = "".join(f" {'−' if c < 0 else '+'} {abs(c):.8g}·x({at:g})" for c, at in terms)
        return f"y = {self.intercept_[0]:.8g}{rest}"

    def findings(self) -> list[Finding]:
        terms = ["intercept", *(f"{at:g} {self.unit_ or ''}".strip() for at in self.axis_)]
        names = [f"Coefficient for {label}" for label in self._labels] or ["Coefficient"]
        values = dict(zip(names, np.column_stack([self.intercept_, self.coef_]), strict=True))
        return [Finding.of("The equation, in order of entry", "table", {"Term": terms, **values})]


class SMLR(Regressor, BaseSMLR):
    """Stepwise multiple linear regression."""


class SMLRClassifier(Classifier, BaseSMLR):
    """Stepwise regression of every class's code, 1 or 0."""
