"""Each model's scores by seed and fold, and the test that suits how they were made."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._support.arrays import Floats
from skillinfer.evaluation.bootstrap import Resampled, resample, resampled_gap
from skillinfer.evaluation.runs import Runs
from skillinfer.evaluation.verdicts import Gap, above_seed_noise, compare_scores

__all__: list[str] = []


LEVEL = 0.95
Weights = Mapping[str, float]


class Scoreboard:
    """Scores as a seeds × folds array for each model. One split counts as one fold."""

    def __init__(self, runs: Runs) -> None:
        self.runs = runs
        self.folds: list[Any] = [0]
        self.scores: dict[str, Floats] = {}
        self.resampled: dict[str, Resampled] = {}
        truth, metric = runs.data.truth[runs.rows], runs.data.metric
        if runs.fold is None:
            each = resample(
                truth,
                list(runs.outputs.values()),
                metric=metric,
                clusters=runs.data.clusters(runs.rows),
                seed=runs.resampling_seed,
                level=LEVEL,
            )
            self.resampled = dict(zip(runs.outputs, each, strict=True))
            self.scores = {name: one.by_seed[:, None] for name, one in self.resampled.items()}
            return
        codes, labels = pd.factorize(runs.fold, sort=True)
        self.folds = labels.tolist()
        members = [np.flatnonzero(codes == code) for code in range(len(labels))]
        for name, by_seed in runs.outputs.items():
            scorers = [metric.bind(truth, outputs) for outputs in by_seed]
            scores = np.array([[score(rows) for rows in members] for score in scorers])
            if len(undefined := np.flatnonzero(~np.isfinite(scores).all(axis=0))):
                raise ValueError(
                    f"{metric.name} is undefined for {name!r} on fold "
                    f"{self.folds[undefined[0]]!r}: use fewer folds or another metric"
                )
            self.scores[name] = scores

    def mean(self, name: str) -> float:
        """A model's score over all seeds and folds."""
        return float(self.scores[name].mean())

    def ranking(self) -> list[str]:
        """The models, best first."""
        return sorted(self.scores, key=self.mean, reverse=self.runs.data.metric.higher_is_better)

    def gap(self, a: str, b: str) -> Gap:
        """The gap a − b, before any correction for the number of comparisons."""
        return self.contrast({a: 1}, {b: 1}, (a, b))

    def contrast(self, a: Weights, b: Weights, names: tuple[str, str]) -> Gap:
        """The same for two weighted sums of models."""
        higher = self.runs.data.metric.higher_is_better
        if self.resampled:
            pair = self._resampled(a), self._resampled(b)
            return resampled_gap(*pair, names=names, higher_is_better=higher, level=LEVEL)
        first, second = _weighted(a, self.scores), _weighted(b, self.scores)
        # Seeds reuse the same rows, so they are averaged and never counted as samples.
        gap = compare_scores(
            first.mean(axis=0),
            second.mean(axis=0),
            test_fraction=self.runs.test_fraction,
            higher_is_better=higher,
            names=names,
            level=LEVEL,
        )
        return above_seed_noise(gap, (first - second).mean(axis=1))

    def _resampled(self, weights: Weights) -> Resampled:
        each = {name: self.resampled[name] for name in weights}
        by_seed = _weighted(weights, {name: one.by_seed for name, one in each.items()})
        draws = _weighted(weights, {name: one.draws for name, one in each.items()})
        return Resampled(by_seed, draws, next(iter(each.values())).units, np.nan, np.nan)


def _weighted(weights: Weights, values: Mapping[str, Floats]) -> Floats:
    return np.asarray(sum(weight * values[name] for name, weight in weights.items()))
