from .base import (
    Finding as Finding,
    Step as Step,
    Training as Training,
    Tuned as Tuned,
    Weighted as Weighted,
)
from .grid import GridTuned as GridTuned
from .kinds import Classifier as Classifier, Regressor as Regressor, Transformer as Transformer
from .selector import Selector as Selector
