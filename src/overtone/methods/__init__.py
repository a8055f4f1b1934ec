"""Methods as chains of steps: their table, their syntax, and the estimators that run them."""

from overtone.lazy import exports

__getattr__, __all__ = exports(
    __name__,
    {
        "auto": ["Auto", "AutoClassifier"],
        "building": ["build"],
        "chain": ["Chain", "Search"],
        "table": ["NAMED_CHAINS", "STEPS"],
    },
)
