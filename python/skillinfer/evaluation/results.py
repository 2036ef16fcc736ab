"""What a comparison found: scores, verdicts, and where the errors are."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import combinations
from typing import Any

import pandas as pd

from skillinfer._present.blocks import Block, Displayed
from skillinfer._present.rounding import rounded, with_interval
from skillinfer._present.verdict import verdict_sentence
from skillinfer._present.words import joined
from skillinfer._support.checks import fault
from skillinfer.evaluation.confusion import NOT_CLASSES, Confusion, confusion_matrix
from skillinfer.evaluation.effects import Effect, effects_of
from skillinfer.evaluation.noise import Spread, spread
from skillinfer.evaluation.runs import BASELINE, Runs
from skillinfer.evaluation.scoreboard import LEVEL, Scoreboard
from skillinfer.evaluation.sliced_scores import gaps_by_slice, with_own_metric
from skillinfer.evaluation.slices import By, best, error_table, scored, slice_keys, worst
from skillinfer.evaluation.verdicts import Gap, gap_table, with_holm

__all__ = ["Results", "SearchResults"]


class Results(Displayed):
    """Several models on the same held-out rows, beside the trivial baseline.

    The error analysis uses the winner's predictions under the first seed, unless told otherwise.
    Predictions are never averaged over seeds, as that would score an ensemble.
    """

    def __init__(self, runs: Runs, *, caveat: str = "", shown: set[str] | None = None) -> None:
        """`shown` gets the name of each error analysis that is called, for the checklist."""
        self._runs, self._board = runs, Scoreboard(runs)
        self._ranking = self._board.ranking()
        self._shown = set() if shown is None else shown
        self.metric = runs.data.metric.name
        self.higher_is_better = runs.data.metric.higher_is_better
        self.task = runs.data.task
        self.caveat = caveat
        self.winner, *self._rivals = [name for name in self._ranking if name != BASELINE]
        self.gaps = with_holm([self._board.gap(a, b) for a, b in self._pairs()])

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"_shown": state.get("_read")} | state)  # its name in version 0.1

    def _pairs(self) -> list[tuple[str, str]]:
        return list(combinations([self.winner, *self._rivals, BASELINE], 2))

    def _name(self, model: str | None) -> str:
        return self.winner if model is None else self._runs.check_name(model)

    @property
    def _winner_gaps(self) -> dict[str, Gap]:
        return {gap.names[1]: gap for gap in self.gaps if gap.names[0] == self.winner}

    @property
    def scores(self) -> pd.DataFrame:
        """Every score, with the columns model, seed, fold and score."""
        rows = [
            (name, seed, fold, score)
            for name, scores in self._board.scores.items()
            for seed, by_fold in zip(self._runs.seeds, scores, strict=False)
            for fold, score in zip(self._board.folds, by_fold, strict=True)
        ]
        return pd.DataFrame(rows, columns=["model", "seed", "fold", "score"])

    def fold_noise(self, model: str | None = None) -> Spread:
        """The spread of a model's folds, each averaged over the seeds."""
        return spread(self._board.scores[self._name(model)].mean(axis=0))

    def seed_noise(self, model: str | None = None) -> Spread:
        """The spread of a model's seeds, each averaged over the folds."""
        return spread(self._board.scores[self._name(model)].mean(axis=1))

    @property
    def table(self) -> pd.DataFrame:
        """Each model's score and noise, best first. One split has an interval, not fold_std."""
        rows = []
        for name in self._ranking:
            row = {"score": self._board.mean(name)}
            if one_split := self._board.resampled.get(name):
                row |= {"ci_lower": one_split.ci_lower, "ci_upper": one_split.ci_upper}
            else:
                row["fold_std"] = self.fold_noise(name).std
            seeds = self.seed_noise(name)
            row["seed_std"] = seeds.std if seeds.n > 1 else math.nan
            row["seed_range"] = seeds.range if seeds.n > 1 else math.nan
            rows.append(row)
        return pd.DataFrame(rows, index=pd.Index(self._ranking, name="model"))

    @property
    def verdicts(self) -> pd.DataFrame:
        """The gaps as a table. Verdicts follow Holm's correction; intervals are each gap's own."""
        return gap_table(self.gaps)

    @property
    def tied(self) -> list[str]:
        """The other models that cannot be told from the winner."""
        gaps = self._winner_gaps
        return [name for name in self._rivals if gaps[name].verdict != "better"]

    @property
    def beats_baseline(self) -> bool:
        """Whether the winner is better than the trivial baseline by more than noise."""
        return self._winner_gaps[BASELINE].verdict == "better"

    @property
    def lead(self) -> float:
        """How far the winner is ahead of the next model; NaN if there is none."""
        return abs(self._winner_gaps[self._rivals[0]].gap) if self._rivals else math.nan

    @property
    def verdict(self) -> str:
        """The finding in a few sentences."""
        score = f"{self.metric} {self._score_text(self.winner)}"
        first = verdict_sentence(self.winner, score, rivals=self._rivals, tied=self.tied)
        relation = {"better": "beats", "worse": "is worse than", "no result": "cannot be told from"}
        baseline = (
            f"It {relation[self._winner_gaps[BASELINE].verdict]} the trivial baseline, "
            f"which scores {self._score_text(BASELINE)}."
        )
        parts = (first, baseline, *self._remarks(), *self._runs.notes, self.caveat)
        return " ".join(part for part in parts if part)

    def _remarks(self) -> list[str]:
        return []

    def _score_text(self, name: str) -> str:
        if one_split := self._board.resampled.get(name):
            bounds = one_split.ci_lower, one_split.ci_upper
            return with_interval(self._board.mean(name), *bounds, LEVEL)
        return str(self.fold_noise(name))

    def predictions(self, *, model: str | None = None, seed: int | None = None) -> pd.DataFrame:
        """The held-out rows with their labels: truth, prediction, fold and the input's columns."""
        return self._runs.frame(self._name(model), seed)

    def slices(
        self,
        by: By = "truth",
        *,
        model: str | Sequence[str] | None = None,
        seed: int | None = None,
        edges: Sequence[float] | None = None,
        quantiles: int | Sequence[float] | None = None,
        min_count: int = 30,
    ) -> pd.DataFrame:
        """The error by class or band of the truth, or by any column. See `slice_errors`.

        A metric other than mae or accuracy comes first, with its own interval. For two models,
        `model=[a, b]`, each slice has their scores over all seeds and a verdict on the gap a − b.
        """
        runs = self._runs
        given = [model] if model is None or isinstance(model, str) else list(model)
        names = [self._name(each) for each in given]
        if len(set(names)) != len(names) or len(names) not in (1, 2):
            raise fault("model", f"must be one name, or two different ones, not {model!r}")
        frame = runs.frame(names[0], seed)
        wanted = [
            runs.data.slice_key(key, runs.rows) for key in (by if isinstance(by, list) else [by])
        ]
        groups = runs.data.groups
        clusters = None if groups is None else pd.Series(groups[runs.rows], index=frame.index)
        found = scored(frame, "truth", "prediction", self.task)
        keys = slice_keys(found, wanted, edges, quantiles)
        table, members = error_table(found, keys, clusters, min_count, LEVEL)
        self._shown.add("slices")
        if len(names) == 1:
            return with_own_metric(table, runs, runs.under(names[0], seed), members)
        outputs = [runs.outputs[n] if seed is None else [runs.under(n, seed)] for n in names]
        return gaps_by_slice(table, runs, (names[0], names[1]), outputs, members)

    def worst(
        self, n: int = 10, *, model: str | None = None, seed: int | None = None
    ) -> pd.DataFrame:
        """The held-out rows with the largest errors, or the surest mistakes."""
        rows = worst(self.predictions(model=model, seed=seed), n, task=self.task)
        self._shown.add("worst")
        return _error_beside_prediction(rows)

    def best(
        self, n: int = 10, *, model: str | None = None, seed: int | None = None
    ) -> pd.DataFrame:
        """The held-out rows with the smallest errors, or the surest hits."""
        rows = best(self.predictions(model=model, seed=seed), n, task=self.task)
        return _error_beside_prediction(rows)

    def confusion(self, *, model: str | None = None, seed: int | None = None) -> Confusion:
        """The confusion matrix of the held-out rows."""
        if self.task != "classification":
            raise ValueError(NOT_CLASSES)
        frame = self.predictions(model=model, seed=seed).astype({"truth": "category"})
        clusters = self._runs.data.clusters(self._runs.rows)
        matrix = confusion_matrix(frame["truth"], frame["prediction"], groups=clusters)
        self._shown.add("confusion")
        return matrix

    def _procedure(self) -> str:
        runs = self._runs
        splits = "one split" if runs.fold is None else f"{len(self._board.folds)} folds"
        seeds = f" under {len(runs.seeds)} seeds" if len(runs.seeds) > 1 else ""
        direction = "higher" if self.higher_is_better else "lower"
        return (
            f"{self.metric} on {len(runs.rows):,} rows in {splits}{seeds}; {direction} is better."
        )

    def _shown_table(self) -> pd.DataFrame:
        heading = self.metric if self._board.resampled else f"{self.metric} ± fold std"
        columns = {heading: [self._score_text(name) for name in self._ranking]}
        if len(self._runs.seeds) > 1:
            for kind in ("seed_std", "seed_range"):
                columns[kind.replace("_", " ")] = [rounded(x, x) for x in self.table[kind]]
        verdicts = {"better": "worse", "worse": "better", "no result": "no result"}
        against = {name: verdicts[gap.verdict] for name, gap in self._winner_gaps.items()}
        columns["against the winner"] = [against.get(name, "") for name in self._ranking]
        return pd.DataFrame(columns, index=self._ranking)

    def blocks(self) -> list[Block]:
        return [self.verdict, self._procedure(), self._shown_table()]


class SearchResults(Results):
    """A grid of settings. Only the winner is tested against the others."""

    def __init__(
        self,
        runs: Runs,
        settings: Mapping[str, Mapping[str, Any]],
        *,
        caveat: str = "",
        shown: set[str] | None = None,
    ) -> None:
        super().__init__(runs, caveat=caveat, shown=shown)
        self.settings = {name: dict(setting) for name, setting in settings.items()}
        self.best_params = self.settings[self.winner]

    @cached_property
    def _effects(self) -> list[Effect]:
        return effects_of(self._board, self.settings)

    @property
    def effects(self) -> pd.DataFrame:
        """A verdict on each parameter, pooled over the others, with the columns of `verdicts`.

        It is on larger against smaller values where the scores follow their order, or on the
        clearest pair of values.
        """
        index = pd.Index([each.parameter for each in self._effects], name="parameter")
        return gap_table([each.gap for each in self._effects]).set_axis(index)

    @property
    def pooled(self) -> pd.DataFrame:
        """The columns parameter, value and score: a mean over the other parameters' settings."""
        rows = [(each.parameter, *pair) for each in self._effects for pair in each.scores.items()]
        return pd.DataFrame(rows, columns=["parameter", "value", "score"])

    def blocks(self) -> list[Block]:
        if not self._effects:
            return super().blocks()
        scores = [
            rounded(score, (each.gap.ci_upper - each.gap.ci_lower) / 2)
            for each in self._effects
            for score in each.scores.values()
        ]
        return [
            *super().blocks(),
            f"{self.metric} by parameter, pooled over the others:",
            self.pooled.assign(score=scores),
            [str(each.gap) for each in self._effects],
        ]

    def _pairs(self) -> list[tuple[str, str]]:
        return [(self.winner, name) for name in [*self._rivals, BASELINE]]

    @property
    def selected_noise(self) -> bool:
        """True if a rival is tied with the winner, or the lead is within the winner's seeds."""
        return bool(self.tied) or self.lead <= self.seed_noise().range

    def _remarks(self) -> list[str]:
        if not self._rivals:
            return []
        seeds = self.seed_noise()
        noise = f"a seed range of {rounded(seeds.range)}" if seeds.n > 1 else "unknown seed noise"
        finding = ": the search has selected noise" if self.selected_noise else ""
        remarks = [f"Its lead is {rounded(self.lead)}, against {noise}{finding}."]
        gaps = [each.gap for each in self._effects if each.gap.verdict != "no result"]
        if found := [f"{gap.names[0]} is {gap.verdict} than {gap.names[1]}" for gap in gaps]:
            pooled = "Pooled over the other parameters" if len(self._effects) > 1 else "In all"
            remarks.append(f"{pooled}, {joined(found)}.")
        if idle := [each.parameter for each in self._effects if each.gap.verdict == "no result"]:
            remarks.append(f"No effect of {joined(idle, 'or')} can be shown.")
        return remarks


def _error_beside_prediction(rows: pd.DataFrame) -> pd.DataFrame:
    if "error" in rows.columns:
        rows.insert(2, "error", rows.pop("error"))
    return rows
