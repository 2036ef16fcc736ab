"""Checking and copying what a study is given."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from skillinfer._present.words import listed
from skillinfer.evaluation._columns import as_series, complete, group_codes, per_row, values_for
from skillinfer.evaluation._resolving import resolve_scoring
from skillinfer.evaluation.effects import short_names, value_text
from skillinfer.evaluation.fitting import is_seed
from skillinfer.evaluation.runs import Data

Grid = Mapping[str, Sequence[Any]] | Sequence[Mapping[str, Sequence[Any]]]


def read_problem(X: Any, y: Any, groups: Any, task: str | None, metric: object) -> tuple[Any, Data]:
    """A private copy of X, and its rows' truth, labels and groups."""
    inputs = copy.deepcopy(X.tocsr() if hasattr(X, "tocsr") else X)
    if np.ndim(y) == 2 and np.shape(y)[1] == 1:
        y = y.iloc[:, 0] if isinstance(y, pd.DataFrame) else np.ravel(y)
    target = as_series(y, "y")
    count = inputs.shape[0] if hasattr(inputs, "shape") else len(inputs)
    if count != len(target):
        raise ValueError(f"X has {count} rows, but y has {len(target)}")
    if isinstance(inputs, pd.DataFrame | pd.Series):
        target = per_row(y, inputs.index, "y")
        context = pd.DataFrame(inputs)
    elif isinstance(inputs, np.ndarray) and inputs.ndim == 2:
        context = pd.DataFrame(inputs, index=target.index, copy=False)
    elif isinstance(inputs, list | np.ndarray) and isinstance(inputs[0], str):
        context = pd.DataFrame({"text": inputs}, index=target.index)
    else:
        context = pd.DataFrame(index=target.index)
    kind, chosen = resolve_scoring(task, metric, complete(target, "y"))
    if kind == "classification" and target.nunique() < 2:
        raise ValueError(f"y holds only the value {listed(target.unique().tolist())}")
    return inputs, Data(
        truth=values_for(kind, target, "y").copy(),
        truth_name=target.name,
        context=context,
        groups=None if groups is None else group_codes(groups, target.index),
        task=kind,
        metric=chosen,
    )


def seed_list(seeds: int | Sequence[int], first: int) -> list[int]:
    """The seeds as given, or so many counted from `first`."""
    if isinstance(seeds, int | np.integer):
        every = list(range(first, first + seeds))
    else:
        every = [int(seed) for seed in seeds]
    if not every or len(set(every)) < len(every):
        raise ValueError(f"seeds must be a count of 1 or more, or different numbers, not {seeds}")
    return every


def named_settings(grid: Grid) -> dict[str, dict[str, Any]]:
    """Every setting of a grid, under a name such as "alpha=0.1, depth=3"."""
    settings = list(ParameterGrid(grid))
    keys = {key for setting in settings for key in setting}
    if not keys:
        raise ValueError("the grid has no parameter to search")
    if seeds := sorted(filter(is_seed, keys)):
        raise ValueError(f"searching {listed(seeds)} would select noise: use seeds= to measure it")
    short = short_names(keys)
    named: dict[str, dict[str, Any]] = {}
    for number, setting in enumerate(settings, start=1):
        parts = (f"{short[key]}={value_text(value)}" for key, value in setting.items())
        name = ", ".join(parts) or "defaults"
        named[f"{name} #{number}" if name in named else name] = setting
    return named


def with_setting(estimator: Any, setting: Mapping[str, Any]) -> Any:
    """A copy of the estimator that shares no object with the grid."""
    return clone(estimator).set_params(**clone(dict(setting), safe=False))
