"""Every run that an assessment has asked for, and what came of it."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._present.messages import Option
from skillinfer._present.words import listed
from skillinfer._support.arrays import Bools, Floats, Ints, as_floats, check_frame
from skillinfer._support.errors import OptionError
from skillinfer._table.limits import MAX_VALUE, check_value
from skillinfer._table.suspicions import warn_if_other_unit, warn_of_unread_errors
from skillinfer.assessment.problem import Problem

__all__: list[str] = []

#: As the core has them. A run that makes up for a missed draw belongs to that draw's round.
ENTITY, FEATURE, ROUND, INCLUSION, DRAW_VARIANCE, VALUE, ERROR = range(7)
#: The share of an entity's runs that may fail without a word.
TOLERATED_FAILURES = 0.05


@dataclass(frozen=True, eq=False)
class Runs:
    """It never changes, so a refused result leaves nothing applied."""

    numbers: Floats = field(default_factory=lambda: np.empty((0, ERROR + 1)))
    #: Asked for, with neither a value nor word of a failure.
    is_awaited: Bools = field(default_factory=lambda: np.empty(0, dtype=bool))

    @property
    def entity(self) -> Ints:
        return self.numbers[:, ENTITY].astype(np.int64)

    @property
    def feature(self) -> Ints:
        return self.numbers[:, FEATURE].astype(np.int64)

    @property
    def is_measured(self) -> Bools:
        return ~np.isnan(self.numbers[:, VALUE])

    @property
    def has_failed(self) -> Bools:
        return ~self.is_measured & ~self.is_awaited

    def many_failures(self, problem: Problem) -> pd.Series[float]:
        """The share of its runs that failed, for each entity with more than is tolerated."""
        count = len(problem.entities)
        failed = np.bincount(self.entity[self.has_failed], minlength=count)
        asked = np.bincount(self.entity, minlength=count)
        is_many = failed > TOLERATED_FAILURES * asked
        return pd.Series(failed[is_many] / asked[is_many], problem.entities.flat[is_many])

    def asking(self, planned: Floats) -> Runs:
        """With a further round, each entity's runs in the table's order."""
        order = np.lexsort((planned[:, FEATURE], planned[:, ROUND], planned[:, ENTITY]))
        is_awaited = np.append(self.is_awaited, np.ones(len(planned), dtype=bool))
        return Runs(np.vstack([self.numbers, planned[order]]), is_awaited)

    def told(self, results: pd.DataFrame, problem: Problem) -> Runs:
        """With these results. A value may follow a failure, as when a job is run again."""
        values, errors = _numbers(results)
        pairs = list(zip(results["entity"].tolist(), results["feature"].tolist(), strict=True))
        entities = [problem.entities.position(entity) for entity, _ in pairs]
        features = [problem.data.features.position(feature) for _, feature in pairs]
        places = {pair: k for k, pair in enumerate(zip(self.entity, self.feature, strict=True))}
        rows = np.array([places.get(pair, -1) for pair in zip(entities, features, strict=True)])
        rows = rows.astype(np.int64)

        def refuse(is_faulty: Bools, why: str) -> None:
            if is_faulty.any():
                faulty = [pairs[k] for k in np.flatnonzero(is_faulty)]
                raise ValueError(f"{why} {listed(faulty, 3)}; none of these results was taken")

        refuse(rows < 0, "no run was asked for")
        refuse(pd.Index(rows).duplicated(), "there are two results for")
        is_again = self.is_measured[rows] | (self.has_failed[rows] & np.isnan(values))
        refuse(is_again, "there is already a result for")
        refuse((errors < 0) | (errors > MAX_VALUE), "stderr is negative or infinite for")
        for (entity, _), position, value in zip(pairs, features, values.tolist(), strict=True):
            _check_value(value, position, entity, problem)
        extremes = np.tile([[np.inf], [-np.inf]], len(problem.data.features))
        np.fmin.at(extremes[0], features, values)
        np.fmax.at(extremes[1], features, values)
        warn_if_other_unit(problem.data, *extremes)

        numbers, is_awaited = self.numbers.copy(), self.is_awaited.copy()
        numbers[rows, VALUE], numbers[rows, ERROR] = values, np.nan_to_num(errors)
        is_awaited[rows] = False
        return Runs(numbers, is_awaited)

    def to_frame(self, problem: Problem) -> pd.DataFrame:
        errors = self.numbers[:, ERROR]
        return pd.DataFrame(
            {
                "entity": problem.entities.flat.take(self.entity),
                "feature": problem.data.features.flat.take(self.feature),
                "round": self.numbers[:, ROUND].astype(np.int64) + 1,
                "drawn": self.numbers[:, INCLUSION] > 0,
                "cost": problem.costs[self.feature],
                "value": self.numbers[:, VALUE],
                "stderr": np.where(errors > 0, errors, np.nan),
                "status": np.select(
                    [self.is_awaited, self.is_measured], ["awaited", "measured"], "failed"
                ),
            }
        )

    def to_stored(self, problem: Problem) -> dict[str, list[Any]]:
        numbers = self.numbers
        return {
            "entity": [str(name) for name in problem.entities.at(self.entity)],
            "feature": [str(name) for name in problem.data.features.at(self.feature)],
            "round": numbers[:, ROUND].astype(np.int64).tolist(),
            "inclusion": numbers[:, INCLUSION].tolist(),
            "draw_variance": numbers[:, DRAW_VARIANCE].tolist(),
            "value": [None if np.isnan(value) else value for value in numbers[:, VALUE].tolist()],
            "stderr": numbers[:, ERROR].tolist(),
            "awaited": self.is_awaited.tolist(),
        }

    @classmethod
    def from_stored(cls, stored: dict[str, list[Any]], problem: Problem) -> Runs:
        columns: list[list[Any]] = []
        for key, labels in (("entity", problem.entities), ("feature", problem.data.features)):
            places = {str(name): place for place, name in enumerate(labels.names)}
            columns.append([places[name] for name in stored[key]])
        keys = ("round", "inclusion", "draw_variance", "value", "stderr", "awaited")
        table = np.array([*columns, *(stored[key] for key in keys)], dtype=np.float64).T
        if not np.isfinite(np.delete(table, VALUE, axis=1)).all() or np.isinf(table).any():
            raise ValueError("a number is missing")
        return cls(np.ascontiguousarray(table[:, :-1]), table[:, -1] != 0)


def _numbers(results: pd.DataFrame) -> tuple[Floats, Floats]:
    """The values, and their standard errors."""
    names = check_frame(results, "the results").columns.tolist()
    if any(names.count(name) != 1 for name in ("entity", "feature", "value")):
        raise ValueError(
            "the results need one column each of entity, feature and value, "
            f"but have {listed(names, 8) or 'none'}"
        )
    warn_of_unread_errors(names)
    numbers = as_floats(results[["value", *(["stderr"] * ("stderr" in names))]], "the results")
    return numbers[:, 0], numbers[:, 1] if "stderr" in names else np.zeros(len(results))


def _check_value(value: float, position: int, entity: Hashable, problem: Problem) -> None:
    feature, place = problem.data.features.names[position], f" for {entity!r}"
    problem.data.bounds.check(value, position, feature, place)
    problem.data.bounds.check_level(value, position, feature, place)
    check_value(value, feature, place)
    if value < problem.bounds.lower[position] or value > problem.bounds.upper[position]:
        raise OptionError(
            f"{feature!r} is {value:g}{place}, but the table holds only 0 and 1; if that value is "
            "possible, declare ",
            Option("bounds", None),
        )
