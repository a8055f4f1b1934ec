"""Steps that predict. Each has one form for quantities and one for classes."""

from overtone.lazy import exports

__getattr__, __all__ = exports(
    __name__,
    {
        "pcr": ["PCR", "PCRClassifier"],
        "pls": ["PLS", "PLSDA"],
    },
)
