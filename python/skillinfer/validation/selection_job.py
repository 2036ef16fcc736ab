"""One split of a selection curve: choose on the training rows, and ask the held-out entities."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from skillinfer import selection
from skillinfer._fits import Fits
from skillinfer._native import core
from skillinfer._support.arrays import Bools, Floats
from skillinfer._support.progress import Tick
from skillinfer._support.threads import raise_if_cancelled
from skillinfer._table.dataset import Dataset
from skillinfer._table.labels import STDERR, Labels
from skillinfer.methods import Prediction
from skillinfer.methods.estimator import Estimator
from skillinfer.methods.kalman import Kalman
from skillinfer.methods.prediction import weighted_sums
from skillinfer.methods.reading import own_entities
from skillinfer.metrics import METRICS, NOMINAL_COVERAGE, score_batch
from skillinfer.predictions import Predictions
from skillinfer.selection import SelectionProblem
from skillinfer.targets import Targets
from skillinfer.validation.learning_curve import draw_answers
from skillinfer.validation.pieces import Piece, revisions_of, split_facts
from skillinfer.validation.splits import Splits
from skillinfer.validation.strategies import Chooser, Simulation, start

__all__: list[str] = []


TARGET_SCORES = (
    "n_entities",
    "n_asked",
    "rmse",
    "prior_rmse",
    "coverage",
    "r",
    "r_asked_mean",
    "r_unasked",
    "r_unasked_asked_mean",
)
_PEARSON = list(METRICS).index("pearson_r")


@dataclass(frozen=True, eq=False)
class SelectionJob:
    """Its pieces have a row for each strategy, step and target; or one, without targets."""

    data: Dataset
    splits: Splits
    method: Estimator
    strategies: dict[str, str | Chooser]
    steps: list[int]
    problem: SelectionProblem
    noise: Floats
    #: Add the coverage of the unasked cells, and of the mean of all features.
    scores_intervals: bool
    #: The training rows' standard errors take the place of `noise`, where a feature has any.
    uses_errors: bool = False

    @property
    def is_thread_safe(self) -> bool:
        return self.method.is_built_in and all(isinstance(s, str) for s in self.strategies.values())

    @property
    def revisions(self) -> dict[str, int]:
        # Plans are made by kalman's covariance, whichever method predicts.
        revisions = revisions_of([Kalman(), self.method], self.data, self.splits)
        return revisions | ({"select": selection.REVISION} if self.data.missing_share else {})

    @property
    def estimators(self) -> list[Estimator]:
        return [self.method]

    def only(self, names: Collection[str]) -> SelectionJob:
        return self

    def updated(self, piece: Piece, names: Collection[str], update: Piece) -> Piece:
        return update

    def identity(self) -> dict[str, Any]:
        problem = self.problem
        return {
            "function": "selection_curve",
            "method": self.method.identity(),
            "strategies": list(self.strategies.items()),
            "n_steps": self.steps,
            "obs_noise": self.noise,
            "budget": str(problem.budget),
            "costs": problem.costs,
            "candidates": problem.allowed,
            "required": problem.required,
            "min_support": problem.min_support or None,
            "targets": None if problem.targets is None else problem.targets.weights,
        } | ({"standard_errors": self.data.errors} if self.uses_errors else {})

    def __call__(self, split: int, threads: int, tick: Tick) -> Piece:
        train, test = self.splits.split(split)
        known = self.data.take(train, threads)
        groups = None if self.splits.groups is None else self.splits.groups[train]
        seed = self.splits.method_seed(split)
        fits = Fits(known, threads=threads).holding(self.method, groups=groups, seed=seed)
        models = [fits.model(method, quiet=True) for method in (Kalman(), self.method)]
        values, noise = self.data.values[test], self.noise * known.scale
        within = known.noise_within(STDERR) if self.uses_errors else None
        if within is not None:
            noise = known.noise(STDERR, "obs_noise", noise)
        answers, priorities = draw_answers(self.data, values, noise, self.splits.seed, split)
        # The training rows are asked for their share of the support.
        fewest = self.problem.min_support * len(train) // len(self.data.entities)
        problem = replace(self.problem, min_support=fewest)
        problem = replace(problem, allowed=problem.useful(known))
        entities = own_entities(self.method, self.data, known.described, test)
        simulation = Simulation(
            fits, self.method, problem, noise, answers, priorities, entities, within
        )
        scorer = _Scorer(simulation, values)
        rows, chosen = [], []
        for index, strategy in enumerate(self.strategies.values()):
            policy = start(strategy, simulation, may_plan=True)
            for step in self.steps:
                raise_if_cancelled()
                asked, prediction = policy.ask(step)
                shared = {"strategy": index, "step": step} | scorer.features(
                    asked, prediction, step
                )
                if self.scores_intervals:
                    shared |= scorer.intervals(asked, prediction, step)
                rows += [shared | scores for scores in scorer.targets(asked, prediction, step)]
                chosen.append(_usual_set(asked, step))
                tick(1 / len(self.steps) / len(self.strategies))
        facts = split_facts(self.data, train, test, known.columns)
        facts |= {
            "warnings": [text for model in models for text in model.warnings],
            "revisions": self.revisions,
            "chosen": chosen,
        }
        return Piece({name: np.array([row[name] for row in rows]) for name in rows[0]}, facts)


def _usual_set(asked: Bools, step: int) -> list[int]:
    """The features asked most often, as many as an entity is asked at most."""
    counts = asked.sum(axis=0)
    size = min(step, int(asked.sum(axis=1).max()))
    return sorted(np.argsort(-counts, kind="stable")[:size].tolist())


class _Scorer:
    def __init__(self, simulation: Simulation, values: Floats) -> None:
        self._simulation, self._values, self._known = simulation, values, simulation.fits.data
        self._truth = np.where(self._known.columns.varies, values, np.nan)
        self._prior = self._known.columns.mean[None]
        #: What asked cells are scored against. An answer y + ε shares the noise of the table's y,
        #: so y would reward buying noise. If ε has that noise's variance, y − ε shares none.
        self._rerun = values
        if simulation.noise_within is not None:
            self._rerun = np.where(simulation.noise_within, 2 * values - simulation.answers, values)

    def _counted(self, step: int) -> Bools:
        """The entities that can give this many answers: the same ones for every strategy."""
        needed = 1 if self._simulation.problem.has_budget else step
        return np.asarray(self._simulation.askable.sum(axis=1) >= needed)

    def features(self, asked: Bools, prediction: Prediction, step: int) -> dict[str, float]:
        counted, scale = self._counted(step), self._known.scale
        truth, asked, mean = self._truth[counted], asked[counted], prediction.mean[counted]
        unasked = np.where(asked, np.nan, truth)
        scores: dict[str, float] = {}
        for prefix, cells, predicted in (
            ("", unasked, mean),
            ("prior_", unasked, self._prior),
            ("profile_", np.where(np.isnan(truth), np.nan, self._rerun[counted]), mean),
        ):
            rmse, mae = core.mean_errors(cells, predicted, scale).T
            scores |= {f"{prefix}rmse": _mean(rmse), f"{prefix}mae": _mean(mae)}
        usual = _usual_set(asked, step) if len(asked) else []
        return scores | {
            "n_entities": len(truth),
            "n_with_set": int(self._simulation.askable[counted][:, usual].all(axis=1).sum()),
            "cost": _mean(self._simulation.spent(asked), skip=False),
        }

    def targets(self, asked: Bools, prediction: Prediction, step: int) -> list[dict[str, float]]:
        targets = self._simulation.problem.targets
        if targets is None:
            return [{}]
        covered = self._covered(prediction, targets)
        scales, rows = targets.scale(self._known.scale), []
        for index, weights in enumerate(targets.weights):
            # A true score needs every one of its items.
            whole = self._counted(step) & ~np.isnan(self._values[:, weights != 0]).any(axis=1)
            scores = self._agreement(
                weights,
                scales[index],
                whole,
                asked[whole],
                prediction.mean[whole],
                covered[whole, index],
            )
            named = zip(TARGET_SCORES, scores, strict=True)
            rows.append({"target": index} | {f"target_{name}": value for name, value in named})
        return rows

    def intervals(self, asked: Bools, prediction: Prediction, step: int) -> dict[str, float]:
        counted, known = self._counted(step), self._known
        cells = np.where(asked | ~known.columns.varies, np.nan, self._covered(prediction, None))
        # The mean of the features as they are pooled, over the entities that have them all.
        weights = known.columns.varies / known.scale
        average = Targets(Labels(["average"], "target"), weights[None] / weights.sum())
        averages = self._covered(prediction, average)[counted, 0]
        return {
            "coverage": _mean(cells[counted]),
            "average_coverage": _mean(averages),
            "n_averages": int(np.count_nonzero(~np.isnan(averages))),
        }

    def _covered(self, prediction: Prediction, targets: Targets | None) -> Floats:
        """1 where the interval that a user sees holds the truth, else 0; NaN without either."""
        truth = self._values if targets is None else weighted_sums(self._values, targets.weights)
        shown = Predictions(
            self._known,
            np.full(self._values.shape, np.nan),
            prediction,
            entities=pd.RangeIndex(len(truth)),
            level=NOMINAL_COVERAGE,
            targets=targets,
        )
        if not shown.has_intervals or np.isnan(truth).all():
            return np.full(truth.shape, np.nan)
        lower, upper = shown.ci_lower.to_numpy(), shown.ci_upper.to_numpy()
        # A sum that lies on its bound must not miss it by rounding.
        slack = 1e-12 * np.abs(truth)
        inside = (lower - slack <= truth) & (truth <= upper + slack)
        return np.where(np.isnan(truth + lower), np.nan, inside)

    def _agreement(
        self,
        weights: Floats,
        scale: float,
        whole: Bools,
        asked: Bools,
        mean: Floats,
        covered: Floats,
    ) -> tuple[float, ...]:
        def total(values: Floats) -> Floats:
            return weighted_sums(values, weights[None])[:, 0]

        def keyed_mean(values: Floats, items: Bools) -> Floats:
            # Centring on the training means puts reversed items, and any subset, on one scale.
            with np.errstate(invalid="ignore"):
                return total(np.where(items, values - self._prior, 0.0)) / (items @ np.abs(weights))

        values = self._values[whole]
        true, rerun, inferred = total(values), total(self._rerun[whole]), total(mean)
        plain = keyed_mean(self._simulation.answers[whole], asked)
        rest = keyed_mean(values, ~asked)
        return (
            len(true),
            _mean(np.asarray(asked[:, weights != 0].sum(axis=1), dtype=np.float64)),
            np.sqrt(_mean((inferred - rerun) ** 2)) / scale,
            np.sqrt(_mean((total(self._prior) - rerun) ** 2)) / scale,
            _mean(covered),
            _correlation(true, inferred),
            _correlation(true, plain),
            _correlation(rest, keyed_mean(mean, ~asked)),
            _correlation(rest, plain),
        )


def _mean(values: Floats, *, skip: bool = True) -> float:
    known = values[~np.isnan(values)] if skip else values
    return float(known.mean()) if len(known) else np.nan


def _correlation(truth: Floats, estimate: Floats) -> float:
    both = ~np.isnan(truth + estimate)
    if both.sum() < 3:
        return np.nan
    scores = score_batch(truth[None, both], [Prediction(estimate[None, both])], None, 1).scores
    return float(scores[0, 0, _PEARSON])
