"""Methods as chains of steps: their table, their syntax, and the estimators that run them."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
