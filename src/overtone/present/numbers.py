"""Numbers as tables show them."""

import math


def number(value: float | None) -> str:
    """To four figures. Rounding error around zero shows as zero."""
    if value is None or not math.isfinite(value):
        return "–"
    return f"{value:,.0f}" if abs(value) >= 1e4 else f"{round(value, 10) + 0.0:.4g}"


def percent(share: float | None) -> str:
    return "–" if share is None or math.isnan(share) else f"{share:.1%}"
