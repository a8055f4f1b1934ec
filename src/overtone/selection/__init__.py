"""Steps that keep the wavelengths which matter for the lab values."""

from overtone.lazy import exports

__getattr__, __all__ = exports(
    __name__,
    {
        "intervals": ["IPLS", "SiPLS"],
    },
)
