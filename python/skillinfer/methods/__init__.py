"""The built-in methods with their settings, and what is needed to write a method of your own.

Pass a method, or a built-in one's name, wherever a call takes `method` or `methods`. A method of
your own needs only to follow `Method` and `Model`.
"""

from skillinfer._table.columns import Columns
from skillinfer.methods.adaptive import Adaptive
from skillinfer.methods.block_diagonal import BlockDiagonal
from skillinfer.methods.diagonal import Diagonal
from skillinfer.methods.gmm_kalman import GmmKalman
from skillinfer.methods.informed import Informed
from skillinfer.methods.kalman import Kalman
from skillinfer.methods.knn import Knn
from skillinfer.methods.pmf import Pmf
from skillinfer.methods.prediction import CellScores, GaussianPrediction, Prediction
from skillinfer.methods.prior import Prior
from skillinfer.methods.protocol import Context, Method, Model
from skillinfer.methods.registry import named

__all__ = [
    "Adaptive",
    "BlockDiagonal",
    "CellScores",
    "Columns",
    "Context",
    "Diagonal",
    "GaussianPrediction",
    "GmmKalman",
    "Informed",
    "Kalman",
    "Knn",
    "Method",
    "Model",
    "Pmf",
    "Prediction",
    "Prior",
    "named",
]
