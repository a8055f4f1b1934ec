"""A figure of a view."""

from typing import Any

from overtone.present.chart import Chart
from overtone.present.plotting import plot


class Figure(Chart):
    """Series on two axes, as plain data."""

    def to_plotly(self) -> Any:
        """A `plotly.graph_objects.Figure`, to restyle, show or save."""
        from plotly import graph_objects

        return graph_objects.Figure(plot(self)).update_layout(
            title=self.title, template="none", width=None, height=None, margin={"t": 90}
        )

    def __repr__(self) -> str:
        return f"<Figure: {self.title}>"
