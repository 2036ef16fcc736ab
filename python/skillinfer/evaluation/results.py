"""What a comparison found: scores, verdicts, and where the errors are."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from itertools import combinations
from typing import Any

import pandas as pd

from skillinfer._present.blocks import Block, Displayed
from skillinfer._present.gaps import gap_columns, verdict_texts
from skillinfer._present.rounding import rounded, with_interval
from skillinfer._present.verdict import verdict_sentence
from skillinfer._present.words import counted, joined
from skillinfer._support.checks import fault
from skillinfer.evaluation._words import GUESSING, metric_words
from skillinfer.evaluation.confusion import NOT_CLASSES, Confusion, confusion_matrix
from skillinfer.evaluation.effects import Effect, effects_of
from skillinfer.evaluation.noise import Spread, spread
from skillinfer.evaluation.runs import BASELINE, Runs
from skillinfer.evaluation.scoreboard import LEVEL, Scoreboard
from skillinfer.evaluation.sliced_scores import gaps_by_slice, with_own_metric
from skillinfer.evaluation.slices import By, best, error_table, scored, slice_keys, worst
from skillinfer.evaluation.verdicts import Gap, gap_table, with_holm

__all__ = ["Results", "SearchResults"]


_MOST_NAMED_RIVALS = 4


class Results(Displayed):
    """Several models on the same held-out rows, beside the trivial baseline.

    The error analysis uses the winner's predictions under the first seed, unless told otherwise.
    Predictions are never averaged over seeds, as that would score an ensemble.

    Attributes:
        metric: The name of the score.
        higher_is_better: Which way the score counts.
        task: "regression" or "classification".
        caveat: A doubt that the results carry, such as a test set that was already spent.
        winner: The user's model with the best mean. It may be `tied` with others.
        gaps: A `Gap` for each comparison, with Holm's correction over them all.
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
        """The gaps, as columns a, b, gap, ci_lower, ci_upper, p_value, p_holm, verdict, doubt.

        The verdict is on a, and follows Holm's correction. Intervals are each gap's own.
        """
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

        Args:
            by: "truth", a column of the input, values for each row, or a list of those.
            model: By default the winner. With two names, each slice has both scores over all
                seeds, and a verdict on the gap a − b.
            seed: Whose predictions are used; by default the first.
            edges: Where numbers are cut into bands.
            quantiles: How many equally full bands to cut, or at which shares.
            min_count: A slice with fewer rows or groups is marked small.

        Returns:
            The columns of `slice_errors`. A metric other than mae or accuracy comes first, with its
            interval in `NAME_lower` and `NAME_upper`. It is NaN where it has no value, as roc_auc
            has none within one class, and r2 is against the slice's own mean.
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

    def _answer(self) -> list[str]:
        """The verdict in a user's words, a thought to a line."""
        ours, trivial = self._score_texts([self.winner, BASELINE], with_noise=False)
        scores = (
            f"Its {metric_words(self.metric)} is {ours}, against {trivial} for "
            f"{GUESSING[self.task]}."
        )
        against_baseline = {
            "better": f"{self.winner} beats the trivial baseline by more than noise.",
            "worse": f"{self.winner} is worse than the trivial baseline.",
            "no result": f"No result: {self.winner} cannot be told from the trivial baseline.",
        }[self._winner_gaps[BASELINE].verdict]
        # A lead over other models is no news if the leader does not beat guessing.
        finding = [against_baseline, scores, self._standing()]
        if self._rivals and self.beats_baseline:
            gain = "That gain over the trivial baseline is more than noise."
            finding = [self._standing(), scores, gain]
        lines = [
            self._runs.data.leak,
            *finding,
            *self._remarks(),
            *self._runs.notes,
            self.caveat,
        ]
        return list(dict.fromkeys(filter(None, lines)))

    def _standing(self) -> str:
        """How the winner stands to the user's other models."""

        def named(names: Sequence[str], conjunction: str) -> str:
            is_short = len(names) <= _MOST_NAMED_RIVALS and len("".join(names)) < 100
            return joined(names, conjunction) if is_short else counted(len(names), "other")

        beaten = [name for name in self._rivals if name not in self.tied]
        lead = f"is better than {named(beaten, 'and')} by more than noise." if beaten else ""
        if not self.tied:
            return lead and f"{self.winner} {lead}"
        claim = f"No result: {self.winner} leads, but cannot be told from {named(self.tied, 'or')}."
        return f"{claim} It {lead}" if lead else claim

    def _procedure(self) -> str:
        runs = self._runs
        splits = "one split" if runs.fold is None else f"{len(self._board.folds)} folds"
        seeds = f" under {len(runs.seeds)} seeds" if len(runs.seeds) > 1 else ""
        direction = "Higher" if self.higher_is_better else "Lower"
        spread = "" if runs.fold is None else ", and ± is the spread over the folds"
        return (
            f"Tested on {len(runs.rows):,} rows in {splits}{seeds}. {direction} is better{spread}."
        )

    def _noise(self) -> float:
        """What all scores are rounded by, so that they have the same decimals."""
        noises = (
            (each.ci_upper - each.ci_lower) / 2 if each else self.fold_noise(name).std
            for name in (self.winner, *self._ranking)
            for each in [self._board.resampled.get(name)]
        )
        return next(
            (noise for noise in noises if noise > 1e-9 * abs(self._board.mean(BASELINE))), 0
        )

    def _score_texts(self, names: Sequence[str], *, with_noise: bool) -> list[str]:
        text, texts = partial(rounded, noise=self._noise()), []
        for name in names:
            one_split, noise = self._board.resampled.get(name), ""
            if with_noise and one_split:
                noise = f" ({text(one_split.ci_lower)} to {text(one_split.ci_upper)})"
            elif with_noise:
                noise = f" ± {text(self.fold_noise(name).std)}"
            texts.append(text(self._board.mean(name)) + noise.replace("n/a to ", ""))
        return texts

    def _shown_table(self) -> pd.DataFrame:
        heading = metric_words(self.metric) + ", 95% interval" * bool(self._board.resampled)
        columns = {heading: self._score_texts(self._ranking, with_noise=True)}
        if len(self._runs.seeds) > 1:
            ranges = self.table["seed_range"]
            columns["range over seeds"] = [rounded(each, self._noise()) for each in ranges]
        own = self.verdicts[self.verdicts["a"] == self.winner]
        mirrored = own.replace({"verdict": {"better": "worse", "worse": "better"}})
        against = dict(zip(own["b"], verdict_texts(mirrored), strict=True))
        columns["against the leader"] = [against.get(name, "") for name in self._ranking]
        return pd.DataFrame(columns, index=self._ranking)

    def blocks(self) -> list[Block]:
        """What is printed: the answer's lines, how the models were tested, and their scores."""
        return [self._answer(), self._procedure(), self._shown_table()]


class SearchResults(Results):
    """A grid of settings. Only the winner is tested against the others.

    Attributes:
        settings: Each setting's parameters, under its name.
        best_params: The winner's parameters, as `set_params` takes them.
    """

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
        """The columns parameter, value and score, a mean over the other parameters' settings."""
        rows = [(each.parameter, *pair) for each in self._effects for pair in each.scores.items()]
        return pd.DataFrame(rows, columns=["parameter", "value", "score"])

    def blocks(self) -> list[Block]:
        """What is printed: that of any results, and then the effect of each parameter."""
        if not self._effects:
            return super().blocks()
        pooled, effects = self.pooled, self.effects
        scores = [rounded(score, self._noise()) for score in pooled.pop("score")]
        clearest = gap_columns(effects).drop(columns="p-value")
        clearest.insert(0, "clearest gap", effects["a"] + " against " + effects["b"])
        return [
            *super().blocks(),
            "The score of each parameter's values, pooled over the others:",
            pooled.assign(**{metric_words(self.metric): scores}),
            clearest.reset_index(drop=True),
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
        seeds, text = self.seed_noise(), partial(rounded, noise=self._noise() / 10)
        noise = f"its own seeds differ by {text(seeds.range)}"
        noise = noise if seeds.n > 1 else "one seed cannot show how far seeds differ"
        remarks = [f"It leads the next setting by {text(self.lead)}, and {noise}."]
        if self.selected_noise:
            remarks.append("That lead is not shown to be real: the search has selected noise.")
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
