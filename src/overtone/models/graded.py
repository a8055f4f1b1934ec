from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import Tags

from overtone.arrays import Indices
from overtone.errors import OvertoneError, listed
from overtone.estimator import Classifier, Training
from overtone.estimator.settings import Rule, each, setting, with_settings
from overtone.models.pls import BasePLS
from overtone.runtime.expansions import Activation
from overtone.runtime.operations import Affine, Composition, Operation

_SHARPNESS = 4


@with_settings
class GradedPLSDA(Classifier, BasePLS):
    """PLS on the codes 1, 2, 3 and so on, cut halfway between them: for classes with an order.

    The attributes of PLS are those of the codes, which are its one output.

    Parameters
    ----------
    order : list of labels or None
        From lowest to highest. None sorts them, as numbers if they all are.

    Attributes
    ----------
    order_ : ndarray of shape (n_classes,)
        The labels, from lowest to highest.
    """

    order: Any = setting(None, Rule("a list of the classes", lambda value: len(each(value)) > 1))

    def check(self, data: Training) -> None:
        super().check(data)
        self._codes(data)

    def _codes(self, data: Training) -> Indices:
        labels = [str(label).casefold() for label in data.classes]
        if self.order is None:
            numbers = pd.to_numeric(np.array(labels), errors="coerce")
            return np.argsort(np.argsort(labels if np.isnan(numbers).any() else numbers)) + 1
        order = [str(label).casefold() for label in each(self.order)]
        if sorted(order) != sorted(labels):
            raise OvertoneError(f"order must list each class once: {listed(data.classes)}.")
        return np.array([order.index(label) + 1 for label in labels])

    def _learn(self, data: Training) -> Operation:
        codes = self._codes(data)
        self.order_ = data.classes[np.argsort(codes)]
        grade = super()._learn(replace(data, y=codes[data.y] * 1.0, classes=np.empty(0)))
        # −(grade − code)², less the term that all classes share, is linear in the grade.
        nearness = Affine(_SHARPNESS * 2.0 * codes[None], -_SHARPNESS * 1.0 * codes**2)
        return Composition((grade, nearness, Activation("softmax")))

    def summary(self) -> str:
        return f"{super().summary()}; {' < '.join(map(str, self.order_))}"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on classes that have no order
        return tags
