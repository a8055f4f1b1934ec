"""Steps that keep the wavelengths which matter for the lab values."""

from overtone.lazy import exports

__getattr__, __all__ = exports(
    __name__,
    {
        "anova": ["ANOVA"],
        "cars": ["CARS"],
        "firefly": ["Firefly"],
        "importance": ["UVE", "VIP"],
        "intervals": ["IPLS", "SiPLS"],
        "spa": ["SPA"],
    },
)
