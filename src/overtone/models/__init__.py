"""Steps that predict. Each has one form for quantities and one for classes."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
