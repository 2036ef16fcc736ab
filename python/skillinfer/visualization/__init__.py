"""Plots of results. Each draws on `ax`, or on a new figure, and returns the axes."""

from skillinfer.visualization.curves import (
    plot_calibration,
    plot_error_by_fraction,
    plot_learning_curve,
)
from skillinfer.visualization.errors import plot_confusion, plot_predictions
from skillinfer.visualization.intervals import plot_assessment, plot_gaps, plot_slices
from skillinfer.visualization.profiles import plot_profile
from skillinfer.visualization.spread import plot_spread
from skillinfer.visualization.structure import plot_correlation, plot_scree

__all__ = [
    "plot_assessment",
    "plot_calibration",
    "plot_confusion",
    "plot_correlation",
    "plot_error_by_fraction",
    "plot_gaps",
    "plot_learning_curve",
    "plot_predictions",
    "plot_profile",
    "plot_scree",
    "plot_slices",
    "plot_spread",
]
