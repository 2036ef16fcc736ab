"""Predictions with their intervals, a row for each, as four commands show and write them."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np
import pandas as pd

from skillinfer._errors import warn
from skillinfer.cli.shared_options import Inferring
from skillinfer.evaluation._display import rounded
from skillinfer.population import Population
from skillinfer.predictions import Predictions
from skillinfer.targets import TargetsLike

_SPREAD = ("std", "ci_lower", "ci_upper")


def infer(
    pop: Population, observed: pd.DataFrame, options: Inferring, targets: TargetsLike | None = None
) -> pd.DataFrame:
    """A row for each entity and unobserved feature; or, with targets, each entity and target."""
    predictions = pop.predict(
        observed, options.level, options.noise, options.method, targets=targets
    )
    mean = predictions.mean
    wanted = np.ones(mean.shape, dtype=bool)
    if targets is None:
        wanted = observed.reindex(columns=mean.columns).isna().to_numpy()
    rows, columns = np.nonzero(wanted)
    numbers = {"mean": mean, **_spread_of(predictions, options.method)}
    return pd.DataFrame(
        {
            "entity": mean.index.to_flat_index().take(rows),
            "feature" if targets is None else "target": mean.columns.to_flat_index().take(columns),
            **{name: frame.to_numpy()[wanted] for name, frame in numbers.items()},
        }
    )


def infer_one(
    pop: Population,
    observed: dict[Hashable, float],
    options: Inferring,
    targets: TargetsLike | None = None,
) -> pd.DataFrame:
    columns = pd.Index(list(observed), tupleize_cols=False)
    row = pd.DataFrame([list(observed.values())], columns=columns, dtype=np.float64)
    return infer(pop, row, options, targets).drop(columns="entity")


def _spread_of(predictions: Predictions, method: str) -> dict[str, pd.DataFrame]:
    try:
        return {name: getattr(predictions, name) for name in _SPREAD}
    except ValueError:
        warn(f"--method {method} gives means without intervals.")
        return dict.fromkeys(_SPREAD, predictions.mean * np.nan)


def readable(cells: pd.DataFrame, level: float) -> pd.DataFrame:
    """The rows of `infer`, rounded to what each one's interval supports."""
    reach = ((cells["ci_upper"] - cells["ci_lower"]) / 2).tolist()
    mean, lower, upper = (
        [rounded(value, noise) for value, noise in zip(cells[name], reach, strict=True)]
        for name in ("mean", "ci_lower", "ci_upper")
    )
    interval = [
        "n/a" if low == "n/a" else f"{low} to {high}"
        for low, high in zip(lower, upper, strict=True)
    ]
    labels = cells.drop(columns=["mean", *_SPREAD]).reset_index(drop=True)
    return labels.assign(**{"mean": mean, f"{100 * level:g}% interval": interval})
