"""A map of predictions as a picture with its key."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from overtone.arrays import Floats, Mask
from overtone.present.colours import viridis

_FOREIGN, _EMPTY = (190, 190, 190), (255, 255, 255)
_SIDE, _KEY_WIDTH, _ROW = 600, 220, 22


def map_picture(values: Floats, foreign: Mask, title: str, classes: tuple[str, ...]) -> Any:
    """A Pillow image. The colours span all but the highest and lowest 1% of the values."""
    from PIL import Image, ImageDraw, ImageFont

    known = values[np.isfinite(values)]
    low, high = (
        (0, len(classes) - 1) if classes or not known.size else np.quantile(known, [0.01, 0.99])
    )

    pixels = viridis(values, low, high)
    pixels[np.isnan(values)] = _EMPTY
    pixels[foreign & np.isnan(values)] = _FOREIGN
    zoom = max(1, _SIDE // max(values.shape))
    image = Image.fromarray(pixels.repeat(zoom, axis=0).repeat(zoom, axis=1))
    levels = (
        np.arange(len(classes)) * 1.0 if classes else np.linspace(high, low, 9 if known.size else 0)
    )
    labels = classes or [f"{level:.4g}" for level in levels]
    key = [
        *zip(map(tuple, viridis(levels, low, high).tolist()), labels, strict=True),
        (_FOREIGN, "foreign: no value"),
    ]
    page = Image.new(
        "RGB", (image.width + _KEY_WIDTH, max(image.height, _ROW * (len(key) + 2))), _EMPTY
    )
    page.paste(image)
    pen, font, left = ImageDraw.Draw(page), ImageFont.load_default(15), image.width + 14
    pen.text((left, 4), title, "black", font)
    for row, (colour, label) in enumerate(key, start=1):
        pen.rectangle((left, row * _ROW + 8, left + _ROW, (row + 1) * _ROW + 8), colour)
        pen.text((left + _ROW + 8, row * _ROW + 10), label, "black", font)
    return page


def is_map_picture(path: Path) -> bool:
    """Known by its key, which ends in grey. A program that edits a picture adds facts to it."""
    from PIL import Image

    with suppress(OSError, ValueError, Image.DecompressionBombError), Image.open(path) as image:
        if image.mode == "RGB" and image.width > _KEY_WIDTH and not image.info:
            swatches = np.asarray(image)[:, _ROW - _KEY_WIDTH].tolist()
            colours = [tuple(colour) for colour in swatches if tuple(colour) != _EMPTY]
            return colours[-_ROW:] == [_FOREIGN] * _ROW and tuple(swatches[-1]) == _EMPTY
    return False
