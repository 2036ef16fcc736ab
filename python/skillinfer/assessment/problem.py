"""An assessment's options, checked and laid out over the table."""

from __future__ import annotations

import hashlib
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._native import core
from skillinfer._present.messages import Option
from skillinfer._present.rounding import percent
from skillinfer._present.words import counted, listed, unknown_label
from skillinfer._support.arrays import NOTHING, Floats, Ints
from skillinfer._support.checks import check_number, check_seed, check_share, fault
from skillinfer._support.errors import OptionError, warn
from skillinfer._table.bounds import Bounds
from skillinfer._table.dataset import Dataset
from skillinfer._table.labels import Labels, PerFeature
from skillinfer.targets import mean_weights

__all__: list[str] = []

#: In the core's order.
GOALS = ("score", "best", "gap")
MOST_ENTITIES = 10_000
_GOAL_OF = {"width": "score", "baseline": "gap", "margin": "gap"}


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem:
    data: Dataset
    #: Those that the user listed; then the baseline, if it is a row of the table.
    entities: Labels
    n_listed: int
    goal: str
    budget: float
    level: float
    seed: int
    #: Their absolute values sum to 1.
    weights: Floats
    #: NaN for a feature that cannot be run.
    costs: Floats
    has_costs: bool
    width: float | None
    margin: float | None
    #: Its place among `entities`.
    baseline: int | None

    @classmethod
    def of(
        cls,
        data: Dataset,
        entities: Iterable[Hashable],
        *,
        budget: float,
        goal: str,
        target: object,
        costs: PerFeature | None,
        level: float,
        width: float | None,
        baseline: Hashable,
        margin: float | None,
        seed: int,
    ) -> Problem:
        data.require_rows("an assessment")
        _check_goal(goal, {"width": width, "baseline": baseline, "margin": margin})
        names = _entity_names(entities)
        n_listed = len(names)
        if baseline is not None and baseline not in names:
            if baseline not in data.entities.names:
                raise unknown_label("baseline", baseline, [*names, *data.entities.names])
            names.append(baseline)
        if goal != "score" and len(names) < 2:
            raise OptionError(Option("goal", repr(goal)), " needs at least two entities to compare")
        if width is not None and not check_number(width, "width") > 0:
            raise fault("width", f"must be above 0, not {width}")
        problem = cls(
            data=data,
            entities=Labels(names, "entity"),
            n_listed=n_listed,
            goal=goal,
            budget=check_number(budget, "budget", least=0),
            level=check_share(level, "level"),
            seed=check_seed(seed),
            weights=_weights(target, data.features),
            costs=data.features.align_costs(1.0 if costs is None else costs),
            has_costs=costs is not None,
            width=None if width is None else float(width),
            margin=None if margin is None else check_number(margin, "margin", least=0),
            baseline=None if baseline is None else names.index(baseline),
        )
        problem._check_budget()
        return problem

    @property
    def listed(self) -> list[Hashable]:
        return self.entities.names[: self.n_listed]

    @cached_property
    def known(self) -> Floats:
        """The baseline's cells in the table; NaN where it has to be run."""
        if len(self.entities) == self.n_listed:
            return np.full(len(self.data.features), np.nan)
        return np.asarray(self.data.values[self.data.entities.position(self.entities.names[-1])])

    @cached_property
    def is_binary(self) -> bool:
        """Whether the table holds only right and wrong answers, as 1 and 0."""
        return bool(self.data.columns.varies.any()) and all(
            ((row == 0) | (row == 1) | np.isnan(row)).all() for row in self.data.values
        )

    @cached_property
    def bounds(self) -> Bounds:
        """Those declared. A table of right and wrong answers that has none gets 0 and 1."""
        data = self.data
        if data.bounds.any or not self.is_binary:
            return data.bounds
        return Bounds(np.zeros(len(data.features)), np.ones(len(data.features)))

    @property
    def full_cost(self) -> float:
        """Of running every entity on all of the target, as far as costs are known."""
        costs = np.nan_to_num(self.costs) * (self.weights != 0)
        for_baseline = costs[np.isnan(self.known)].sum() * (len(self.entities) - self.n_listed)
        return float(costs.sum() * self.n_listed + for_baseline)

    def settings(self) -> dict[str, Any]:
        """What a saved assessment must share with this one. The table may have gained rows."""
        order, names = self.data.features.sorted_positions, self.data.features.names

        def digest(values: Floats) -> str:
            # In single precision, since sums in another order round otherwise.
            cells = np.nan_to_num(values[order], nan=np.inf).astype("<f4")
            return hashlib.sha256(cells.tobytes()).hexdigest()

        return {
            "features": hashlib.sha256(repr(sorted(map(str, names))).encode()).hexdigest(),
            "entities": [str(name) for name in self.listed],
            "goal": self.goal,
            "budget": self.budget,
            "level": self.level,
            "seed": self.seed,
            "width": self.width,
            "margin": self.margin,
            "baseline": None if self.baseline is None else str(self.entities.names[self.baseline]),
            "target": digest(self.weights),
            "costs": digest(self.costs),
            "baseline_values": digest(self.known),
        }

    def assessor(self, groups: Ints | None, threads: int) -> core.Assessor:
        """The core's procedure. An entity never learns from an earlier row of its own."""
        data = self.data
        is_other = ~data.entities.flat.isin(self.listed)
        if not is_other.all():
            warn(
                f"The table already has {listed(data.entities.where(~is_other), 3)}. Listed "
                "entities are measured afresh, and their rows are not used; a baseline that is "
                "not listed keeps its row."
            )
        if np.count_nonzero(is_other & (data.real_counts > 0)) < 2:
            raise ValueError("an assessment needs a table with at least 2 other entities")
        return core.Assessor(
            data.values if is_other.all() else data.values[is_other],
            self.weights,
            self.costs,
            np.empty(0, dtype=np.int64) if groups is None else groups[is_other],
            GOALS.index(self.goal),
            len(self.entities),
            self.budget,
            self.level,
            self.seed,
            self.width or 0.0,
            self.baseline or 0,
            (NOTHING if self.baseline is None else self.known).tolist(),
            self.margin or 0.0,
            threads,
        )

    def _check_budget(self) -> None:
        n_run = len(self.entities) - (not np.isnan(self.known).all())
        share = self.budget / n_run * (1 + 1e-12)
        in_target = self.weights != 0
        if np.isnan(self.costs[in_target]).all():
            raise fault("costs", "has no cost for any feature of the target")
        if (cheapest := np.nanmin(self.costs[in_target])) > share:
            raise fault(
                "budget",
                f"is {self.budget:g}, for all entities together, but one run of the target for "
                f"each of {counted(n_run, 'entity', 'entities')} costs {cheapest * n_run:g}",
            )
        if (beyond := in_target & ~(self.costs <= share)).any():
            warn(
                f"{percent(np.abs(self.weights[beyond]).sum())} of the target is never run, for "
                "want of a cost or because it costs more than an entity's share of the budget: "
                f"{listed(self.data.features.where(beyond), 3)}. That part rests on the table "
                "alone, even for an entity outside it."
            )


def _check_goal(goal: str, given: Mapping[str, object]) -> None:
    if goal not in GOALS:
        raise fault("goal", f"must be one of {listed(GOALS)}, not {goal!r}")
    for name, value in given.items():
        if value is not None and goal != _GOAL_OF[name]:
            raise OptionError(Option(name, None), " needs ", Option("goal", repr(_GOAL_OF[name])))
    if goal == "gap" and given["baseline"] is None:
        raise OptionError(Option("goal", "'gap'"), " needs ", Option("baseline"))


def _entity_names(entities: Iterable[Hashable]) -> list[Hashable]:
    is_one = isinstance(entities, str) or not isinstance(entities, Iterable)
    names: list[Any] = [entities] if is_one else list(entities)
    if not 0 < len(names) <= MOST_ENTITIES:
        raise fault("entities", f"must name 1 to {MOST_ENTITIES:,} entities, not {len(names):,}")
    for name in names:
        if not isinstance(name, Hashable) or pd.isna(name) is True:
            raise fault("entities", f"holds {name!r}, which is no name")
    Labels(map(str, names), "entity")  # a file must be able to tell them apart
    return Labels(names, "entity").names


def _weights(target: Any, features: Labels) -> Floats:
    if target is None:
        return np.full(len(features), 1 / len(features))
    is_numbers = isinstance(target, np.ndarray) and target.dtype.kind in "biuf"
    if not isinstance(target, Mapping | pd.Series) and not is_numbers:
        target = dict.fromkeys(features.at(features.positions(target, "target")), 1.0)
    return mean_weights(target, features, "target")
