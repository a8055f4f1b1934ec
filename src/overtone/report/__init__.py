"""Draws plain data as plots and as one HTML page. It computes no statistics."""

from overtone.report.document import Block, Report, Reported, Section, Table
from overtone.report.figure import Axis, Figure, Series, predicted_against_measured, residuals

__all__ = [
    "Axis",
    "Block",
    "Figure",
    "Report",
    "Reported",
    "Section",
    "Series",
    "Table",
    "predicted_against_measured",
    "residuals",
]
