"""From terahertz time traces to optical constants."""

from overtone.lazy import exports

__getattr__, __all__ = exports(__name__, {"traces": ["Measurement", "Trace"]})
