"""Dividing rows so that classes keep their shares and groups stay together."""

from __future__ import annotations

import math
import warnings

import numpy as np
import pandas as pd
from sklearn import model_selection

from skillinfer._present.words import listed
from skillinfer._support.checks import fault
from skillinfer._support.errors import warn
from skillinfer.evaluation.intervals import Codes
from skillinfer.evaluation.runs import Data

__all__: list[str] = []


Split = tuple[Codes, Codes]

_GROUP_DRAWS = 50


def hold_out(data: Data, rows: Codes, share: float, seed: int) -> Split:
    """Divide the rows in two, with about `share` of them in the second part."""
    strata, held = _strata(data, rows), math.ceil(round(share * len(rows), 9))
    counts = np.bincount(strata)
    if data.groups is not None:
        groups = data.groups[rows]
        units = len(set(groups))
        if units < 3:
            raise ValueError(f"holding groups out takes at least 3 groups, not {units}")
        size = min(max(1, round(share * units)), units - 2)
        draws = model_selection.GroupShuffleSplit(_GROUP_DRAWS, test_size=size, random_state=seed)

        def imbalance(split: Split) -> float:
            shares = np.bincount(strata[split[1]], minlength=len(counts)) / counts
            return float(np.abs(shares - share).sum())

        first, second = min(draws.split(rows, groups=groups), key=imbalance)
    else:
        if data.task == "classification" and len(single := _classes_under(data, rows, 2)):
            raise ValueError(
                f"classes with one row cannot be split: {listed(single)}. Merge or drop them, "
                "or pass task='regression' if y is a quantity"
            )
        fewest = max(2, len(counts))
        if min(held, len(rows) - held) < fewest:
            raise ValueError(
                f"holding out {held} of {len(rows)} rows leaves fewer than {fewest} on one side: "
                "use more rows or another test_size"
            )
        first, second = model_selection.train_test_split(
            np.arange(len(rows)), test_size=held, stratify=strata, random_state=seed
        )
    return np.sort(rows[first]), np.sort(rows[second])


def k_fold(data: Data, rows: Codes, folds: int, seed: int) -> list[Split]:
    """Training and held-out rows for each fold. Every row is held out exactly once."""
    strata, clusters = _strata(data, rows), pd.factorize(data.clusters(rows))[0]
    units = int(clusters.max()) + 1
    if not isinstance(folds, int | np.integer) or not 2 <= folds <= units:
        kind = "rows" if data.groups is None else "groups"
        raise fault(
            "folds",
            f"must be None or a whole number from 2 to the {units} {kind} "
            f"outside the test set, not {folds}",
        )
    if data.task == "classification" and len(rare := _classes_under(data, rows, folds)):
        if len(rare) == strata.max() + 1:
            raise ValueError(f"no class has a row for each of {folds} folds: use fewer folds")
        warn(f"classes with fewer than {folds} rows are absent from some folds: {listed(rare)}")
    if data.groups is None:
        # With one stratum, stratified folds would do as well; KFold is what users would rerun.
        plain = model_selection.StratifiedKFold if strata.any() else model_selection.KFold
        splits = plain(folds, shuffle=True, random_state=seed).split(rows, strata)
    else:
        # Renumbering the groups shuffles them and keeps the splitters' balancing of sizes.
        groups = np.random.default_rng(seed).permutation(units)[clusters]
        kept = model_selection.StratifiedGroupKFold if strata.any() else model_selection.GroupKFold
        splits = kept(folds).split(rows, strata, groups)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        result = [(rows[train], rows[test]) for train, test in splits]
    if not all(len(test) for _, test in result):
        raise ValueError(f"{units} groups leave one of {folds} folds empty: use fewer folds")
    return result


def _strata(data: Data, rows: Codes) -> Codes:
    if data.task == "regression":
        return np.zeros_like(rows)
    return pd.factorize(data.truth[rows])[0]


def _classes_under(data: Data, rows: Codes, fewest: int) -> list[object]:
    counts = pd.Series(data.truth[rows]).value_counts()
    return list(counts.index[counts < fewest].tolist())
