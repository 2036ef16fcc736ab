"""What can make an evaluation's scores mislead: relatives, a few cells, an earlier revision."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from skillinfer import selection
from skillinfer._fits import Fits
from skillinfer._present.messages import Option
from skillinfer._present.words import counted
from skillinfer._support.errors import recording, warn
from skillinfer._support.threads import count_threads
from skillinfer._table.columns import Columns
from skillinfer._table.dataset import Dataset
from skillinfer._table.groups import group_codes
from skillinfer._table.twins import KEEP_TWINS_TOGETHER, MOST_ROWS_SEARCHED, close_relatives
from skillinfer._table.wild import Cell, cells_text, wild_cells, without_cells
from skillinfer.methods.estimator import Estimator
from skillinfer.methods.kalman import EM_REVISION
from skillinfer.methods.registry import BUILT_IN
from skillinfer.population import Population
from skillinfer.validation.options import SplitOptions
from skillinfer.validation.pieces import EM
from skillinfer.validation.splits import Splits

__all__: list[str] = []

_NEAR_SHARE_WORTH_A_WARNING = 0.1
# On the 0–1 scale, a held-out value this far from the training mean makes an entity's whole score.
_FAR_IN_RANGES = 5.0
_MOST_RULING_CELLS = 50
# Cells rule the scores if leaving them out moves one by this share.
_CHANGE_THAT_MATTERS = 0.1


def splits_of(data: Dataset, options: SplitOptions) -> Splits:
    """The splits of a run with these options, which has already raised their warnings."""
    names = ("n_splits", "folds", "groups", "order_by", "test", "seed")
    with recording(instead_of_raising=True):
        return Splits.of(data, **{k: v for k, v in options.items() if k in names})  # type: ignore[arg-type]


def count_near_twins(data: Dataset, splits: Splits) -> int | None:
    """Held-out entities with a near twin in training, but no identical one; None if not sought."""
    if len(data.entities) > MOST_ROWS_SEARCHED:
        return None
    relatives, exact, count, tested = close_relatives(data), data.twin_codes, 0, 0
    for train, test in map(splits.split, range(splits.count)):
        has_near = np.isin(relatives[test], train).any(axis=1)
        count += int((has_near & ~np.isin(exact[test], exact[train])).sum())
        tested += len(test)
    if count > _NEAR_SHARE_WORTH_A_WARNING * tested:
        warn(
            f"{count / tested:.0%} of the held-out entities have a near twin among the training "
            "rows, so these scores flatter what an unrelated entity would get; ",
            KEEP_TWINS_TOGETHER,
        )
    return count


def warn_of_siblings(methods: Iterable[Estimator], data: Dataset, options: SplitOptions) -> None:
    """Groups that leave most rows alone, as those of twins do, are not the families."""
    readers = [method.name for method in methods if method.is_built_in and method.reads_labels]
    if not readers:
        return
    codes = group_codes(data, options.get("groups"))
    if codes is None or 2 * np.sum(np.bincount(codes) == 1) > len(codes):
        warn(
            f"Much of what {readers[0]} gains comes from siblings in the table, such as other "
            "sizes of one model. These scores flatter a new entity that has none; to test that "
            "case, keep each family on one side with ",
            Option("groups"),
            ".",
        )


def ruling_cells(
    data: Dataset,
    splits: Splits,
    scores: pd.Series[float],
    score_again: Callable[[Population], tuple[pd.Series[float], str]],
) -> tuple[pd.DataFrame, str | None]:
    """The few cells that rule these scores, if any do, and the verdict without them.

    `score_again` gives the same scores and the verdict for another population.
    """
    cells = list(dict.fromkeys([*wild_cells(data), *_far_when_held_out(data, splits)]))
    cells, verdict = cells[:_MOST_RULING_CELLS], None
    if cells:
        with recording(instead_of_raising=True):
            without, sentence = score_again(Population(Fits(without_cells(data, cells))))
        if (
            (without - scores).abs() > _CHANGE_THAT_MATTERS * np.fmin(without.abs(), scores.abs())
        ).any():
            verdict = sentence
            changes = ", ".join(
                f"{k} {without.get(k):.3g} (not {v:.3g})" for k, v in scores.items()
            )
            warn(
                f"These scores are ruled by {counted(len(cells), 'cell')}, far from the rest of "
                f"the feature: {cells_text(data, cells)}. With none of them, {scores.name} is "
                f"{changes}."
            )
    named = [
        (data.entities.at([row])[0], data.features.names[j], data.values[row, j])
        for row, j in (cells if verdict else ())
    ]
    return pd.DataFrame(named, columns=["entity", "feature", "value"]), verdict


def _far_when_held_out(data: Dataset, splits: Splits) -> list[Cell]:
    """Under `normalize`, a feature with few values can have next to no range in some split."""
    distances: dict[Cell, float] = {}
    for train, test in map(splits.split, range(splits.count if data.normalize else 0)):
        known = Columns.of(data.values[train], count_threads())
        gaps = np.abs(data.values[test] - known.mean) / known.range
        for row, j in np.argwhere((gaps > _FAR_IN_RANGES) & known.varies).tolist():
            distances[int(test[row]), j] = float(gaps[row, j])
    return sorted(distances, key=distances.__getitem__, reverse=True)


def warn_if_off_the_scale(results: pd.DataFrame) -> None:
    # On a 0–1 scale, an error above 1 needs a value far outside all that training has seen.
    if results.attrs["normalize"] and results.groupby("split")["rmse"].mean().max() > 1:
        warn(
            "Errors exceed the 0–1 scale: a few held-out values lie far outside their feature's "
            "training range. With inspect, look for columns with mixed units or very few values, "
            "and leave them out with ",
            Option("exclude"),
            ".",
        )


def warn_if_of_another_revision(data: Dataset, results: pd.DataFrame) -> None:
    shape = min(results.attrs["n_train"]), len(data.features)
    parts = {"select": selection.REVISION, EM: EM_REVISION}
    for name, revision in results.attrs["revisions"].items():
        now = BUILT_IN[name].revision_on(*shape) if name in BUILT_IN else parts[name]
        if revision != now:
            warn(
                f"These scores are a finished checkpoint's, from revision {revision} of {name}; "
                f"whatever is shown beside them is from revision {now}. To score that, give ",
                Option("checkpoint"),
                " a new folder.",
            )
