"""A pickled population's attributes, from any version, as stored state."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from skillinfer.storage.state import GAUSSIAN, StoredFit, StoredPopulation

__all__: list[str] = []


def unpickled(attributes: Mapping[str, Any]) -> StoredPopulation:
    if "stored" in attributes:
        stored: StoredPopulation = attributes["stored"]
        return stored
    # Version 0.1 pickled its objects as they were. Each method's class takes those attributes
    # without complaint, and adaptive's gives its state back.
    gaussian = vars(attributes["_gaussian"])
    state = {part: gaussian[part] for part in ("mean", "covariance", "inflation")}
    state["fit"] = np.array([gaussian[key] for key in ("shrinkage", "iterations", "converged")])
    fits = {GAUSSIAN: StoredFit(state=state)}
    if "adaptive" in attributes["_models"]:
        fits["adaptive"] = StoredFit(state=attributes["_models"]["adaptive"])
    return StoredPopulation(attributes["_data"], fits, attributes["notes"])
