"""What is needed to write an inference method of one's own."""

from skillinfer.methods.prediction import CellScores, GaussianPrediction, Prediction
from skillinfer.methods.protocol import Context, Method, Model

__all__ = ["CellScores", "Context", "GaussianPrediction", "Method", "Model", "Prediction"]
