"""Calibrations for food labs, from NIR, Vis/NIR and terahertz spectra."""

from lazy_loader import attach_stub

__version__ = "0.1.0"

# The stub beside this file lists the names. Each is imported on first use.
__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
