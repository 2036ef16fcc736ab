"""The built-in methods with their settings, and what is needed to write a method of one's own."""

from skillinfer._table.columns import Columns
from skillinfer.methods.adaptive import Adaptive
from skillinfer.methods.informed import Informed
from skillinfer.methods.kalman import Kalman
from skillinfer.methods.knn import Knn
from skillinfer.methods.prediction import CellScores, GaussianPrediction, Prediction
from skillinfer.methods.prior import Prior
from skillinfer.methods.protocol import Context, Method, Model
from skillinfer.methods.registry import named

__all__ = [
    "Adaptive",
    "CellScores",
    "Columns",
    "Context",
    "GaussianPrediction",
    "Informed",
    "Kalman",
    "Knn",
    "Method",
    "Model",
    "Prediction",
    "Prior",
    "named",
]
