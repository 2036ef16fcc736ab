"""Each model's scores by seed and fold, and the test that suits how they were made."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from skillinfer._support.arrays import Floats
from skillinfer.evaluation.bootstrap import Resampled, resample, resampled_gap
from skillinfer.evaluation.runs import Runs
from skillinfer.evaluation.verdicts import Gap, above_seed_noise, compare_scores

__all__: list[str] = []


LEVEL = 0.95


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
        higher = self.runs.data.metric.higher_is_better
        if self.resampled:
            pair = self.resampled[a], self.resampled[b]
            return resampled_gap(*pair, names=(a, b), higher_is_better=higher, level=LEVEL)
        # Seeds reuse the same rows, so they are averaged and never counted as samples.
        gap = compare_scores(
            self.scores[a].mean(axis=0),
            self.scores[b].mean(axis=0),
            test_fraction=self.runs.test_fraction,
            higher_is_better=higher,
            names=(a, b),
            level=LEVEL,
        )
        return above_seed_noise(gap, (self.scores[a] - self.scores[b]).mean(axis=1))
