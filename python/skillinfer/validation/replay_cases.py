"""Running an assessment, and its plain rivals, on entities whose values are all known."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._support.arrays import Floats, Ints
from skillinfer._table.dataset import Dataset
from skillinfer.assessment import Assessment
from skillinfer.population import Population

__all__: list[str] = []

OURS, PLAIN, COPY = "assessment", "plain mean", "copy of baseline"
_INTERVAL = ["estimate", "ci_lower", "ci_upper"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Stage:
    """What all of a replay's cases share. Entities are positions in `data`."""

    data: Dataset
    weights: Floats
    costs: Floats
    #: Each entity's value of the target.
    truths: Floats
    #: Of the budget, for each entity that is run.
    share: float
    #: The other arguments of `Assessment`.
    options: Mapping[str, Any]

    def scores(self, pop: Population, tested: Ints, rng: np.random.Generator) -> pd.DataFrame:
        """For a score or the best: each entity's estimate, by each method."""
        ours = self._assess(pop, tested, None, rng)
        is_common = self.options["goal"] == "best"
        order, plain = self._shuffled(rng), []
        for entity, cost in zip(tested, ours["cost"], strict=True):
            order = order if is_common else self._shuffled(rng)
            spend = self.share if is_common else cost
            plain.append(self._plain_mean(self.data.values[entity], self.costs, order, spend))
        rivals = pd.DataFrame(plain, columns=[*_INTERVAL, "cost"])
        tables = {OURS: ours[[*_INTERVAL, "cost", "outside"]], PLAIN: rivals}
        if is_common:
            for name, ranks in ((OURS, ours["p_best"]), (PLAIN, rivals["estimate"])):
                picked = np.arange(len(tested)) == ranks.fillna(-np.inf).to_numpy().argmax()
                tables[name] = tables[name].assign(picked=picked)
        names, truths = self.data.entities.flat.take(tested), self.truths[tested]
        return pd.concat(
            table.assign(method=method, entity=names, truth=truths)
            for method, table in tables.items()
        )

    def gap(
        self, pop: Population, entity: int, baseline: int, is_run: bool, rng: np.random.Generator
    ) -> pd.DataFrame:
        """One entity's gap to a baseline, which `pop` holds unless it `is_run`."""
        tested = np.array([entity, baseline][: 1 + is_run])
        ours = self._assess(pop, tested, baseline, rng)
        first, cost = ours.iloc[0], ours["cost"].sum()
        differences = self.data.values[entity] - self.data.values[baseline]
        plain = self._plain_mean(differences, self.costs * len(tested), self._shuffled(rng), cost)
        rows = [
            (OURS, *first[["gap", "gap_lower", "gap_upper"]], cost, first["verdict"]),
            (PLAIN, *plain, _verdict(*plain[:3], self.options["margin"] or 0.0)),
            (COPY, 0.0, np.nan, np.nan, 0.0, "no result"),
        ]
        names = self.data.entities.flat
        return pd.DataFrame(rows, columns=["method", *_INTERVAL, "cost", "verdict"]).assign(
            entity=names.take([entity] * len(rows)),
            baseline=names.take([baseline] * len(rows)),
            truth=self.truths[entity] - self.truths[baseline],
        )

    def _assess(
        self, pop: Population, tested: Ints, baseline: int | None, rng: np.random.Generator
    ) -> pd.DataFrame:
        """A hole is a run that fails."""
        data = self.data
        name: Hashable = None if baseline is None else data.entities.names[baseline]
        run = Assessment(
            pop,
            data.entities.at(tested),
            budget=self.share * len(tested),
            baseline=name,
            seed=int(rng.integers(2**31)),
            **self.options,
        )
        while len(batch := run.ask()):
            rows = data.entities.flat.get_indexer(pd.Index(batch["entity"]))
            columns = data.features.flat.get_indexer(pd.Index(batch["feature"]))
            run.tell(batch.assign(value=data.values[rows, columns]))
        results, runs = run.results(), run.runs()
        # A known baseline's holes are asked for in vain, at the first entity's expense.
        payers = np.maximum(results.index.get_indexer(pd.Index(runs["entity"])), 0)
        costs = np.bincount(payers, runs["cost"], minlength=len(results))
        return results.assign(cost=costs).reset_index(drop=True)

    def _shuffled(self, rng: np.random.Generator) -> Ints:
        return rng.permutation(np.flatnonzero((self.weights != 0) & (self.costs <= self.share)))

    def _plain_mean(
        self, values: Floats, costs: Floats, order: Ints, spend: float
    ) -> tuple[float, float, float, float]:
        """The weighted mean of as many features as `spend` buys, its t interval, and its cost."""
        from scipy.special import stdtrit

        bought = order[np.cumsum(costs[order]) <= spend * (1 + 1e-9)]
        seen, cost = bought[~np.isnan(values[bought])], float(costs[bought].sum())
        if not len(seen):
            return np.nan, np.nan, np.nan, cost
        sizes = np.abs(self.weights[seen]) / np.abs(self.weights[seen]).sum()
        signed = np.sign(self.weights[seen]) * values[seen]
        mean, n = float(sizes @ signed), len(seen)
        if n < 2:
            return mean, np.nan, np.nan, cost
        unseen = 1 - n / np.count_nonzero(self.weights)
        variance = unseen * n / (n - 1) * np.sum((sizes * (signed - mean)) ** 2)
        half = float(stdtrit(n - 1, (1 + self.options["level"]) / 2) * np.sqrt(variance))
        return mean, mean - half, mean + half, cost


def _verdict(gap: float, lower: float, upper: float, margin: float) -> str:
    """By the assessment's own rule."""
    if margin > 0 and -margin <= lower and upper <= margin:
        return "within margin"
    if lower > 0 and gap > margin:
        return "better"
    return "worse" if upper < 0 and gap < -margin else "no result"


def fields_of(tested: Ints, size: int, rng: np.random.Generator) -> Iterator[Ints]:
    """Random sets of rivals, which hold each entity about once."""
    for _ in range(-(-len(tested) // size)):
        yield rng.permutation(tested)[:size]
