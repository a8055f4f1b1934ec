"""A figure of a view."""

from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from overtone.errors import OvertoneError, missing_extra
from overtone.files import PathLike, check_output, replacing
from overtone.present.chart import Chart
from overtone.present.plotting import plot

PICTURE_FORMATS = ("svg", "pdf", "png")


class Figure(Chart):
    """One figure of a report: series on two axes, as plain data.

    Attributes
    ----------
    title, caption : str
        What the report prints above and below it. A saved file has neither.
    series : sequence
        Each has a `name`, and arrays `x` and `y` of one length.
    x, y : Axis or str
        The axes, or just their titles.
    limits : dict
        Dashed horizontal lines, by their labels.
    half : bool
        It is one column of a journal wide (3.5 inches), and not two (7 inches).
    sideways : bool
        x runs down the page, which suits long names.
    shade_title : str
        What the colour bar measures.
    """

    def save(self, path: PathLike, *, overwrite: bool = True) -> None:
        """Writes it as a file, with every point and with text that can still be edited.

        Parameters
        ----------
        path : str or path
            It ends in .svg or .pdf for a vector file, or in .png for 300 dots an inch.
        overwrite : bool, default=True
            Whether to replace an existing file.
        """
        check_picture_format(Path(path).suffix)
        check_output(path, overwrite=overwrite)
        with replacing(path) as draft:
            _drawing().write_drawing(self, draft)

    def to_matplotlib(self) -> Any:
        """A `matplotlib.figure.Figure`, to restyle before it is saved."""
        return _drawing().drawn(self)

    def to_plotly(self) -> Any:
        """A `plotly.graph_objects.Figure`, to restyle, show or save."""
        from plotly import graph_objects

        return graph_objects.Figure(plot(self)).update_layout(
            title=self.title, template="none", width=None, height=None, margin={"t": 90}
        )

    def __repr__(self) -> str:
        return f"<Figure: {self.title}>"


def check_picture_format(suffix: str) -> None:
    if suffix.lower().removeprefix(".") not in PICTURE_FORMATS:
        raise OvertoneError(f'A figure is saved as .svg, .pdf or .png, and not as "{suffix}".')


def _drawing() -> ModuleType:
    if not find_spec("matplotlib"):
        raise missing_extra("A figure as a file", "figures")
    from overtone.present import drawing

    return drawing
