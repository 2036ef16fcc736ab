"""One split of a selection curve: choose on the training rows, and ask the held-out entities."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skillinfer import selection
from skillinfer._fits import Fits
from skillinfer._native import core
from skillinfer._support.arrays import Bools, Floats, Ints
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
from skillinfer.validation.selection_rival import has_rival, item_rest_form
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


class Extras(NamedTuple):
    """What a whole evaluation wants beside the curve, in runs that have no checkpoint."""

    #: The coverage of the unasked cells, and of the mean of all features.
    intervals: bool = False
    #: The scores of the item–rest form of the same size, if the targets have one.
    rival: bool = False
    #: Each held-out entity's true and inferred targets at the last point, as the fact "scores".
    entity_scores: bool = False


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
    extras: Extras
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
        problem, targets = self.problem, self.problem.targets
        has_factor = targets is not None and (targets.factor != 1).any()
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
            "targets": None if targets is None else targets.weights,
            "score": "sum" if has_factor else None,
            "min_per_scale": problem.min_per_scale or None,
            "scales": problem.scales(self.data)[1] != 0 if problem.min_per_scale else None,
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
        quota = problem.quota(known, self.steps[0], problem.allowed, problem.required)
        simulation = Simulation(
            fits, self.method, problem, noise, answers, priorities, entities, within, quota
        )
        scorer = _Scorer(simulation, values)
        rows, chosen = [], []
        with_rival = self.extras.rival and has_rival(self.data, self.problem)
        for index, strategy in enumerate(self.strategies.values()):
            policy = start(strategy, simulation, may_plan=True)
            for step in self.steps:
                raise_if_cancelled()
                asked, prediction = policy.ask(step)
                shared = {"strategy": index, "step": step} | scorer.features(
                    asked, prediction, step
                )
                if self.extras.intervals:
                    shared |= scorer.intervals(asked, prediction, step)
                found = scorer.targets(asked, prediction, step)
                if with_rival:
                    found = [a | b for a, b in zip(found, scorer.rival(asked, step), strict=True)]
                rows += [shared | scores for scores in found]
                chosen.append(_usual_set(asked, step))
                tick(1 / len(self.steps) / len(self.strategies))
        facts = split_facts(self.data, train, test, known.columns)
        facts |= {
            "warnings": [text for model in models for text in model.warnings],
            "revisions": self.revisions,
            "chosen": chosen,
        }
        if self.extras.entity_scores:
            facts["scores"] = scorer.by_entity(prediction, step, test)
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
        scales, rows = self._units(targets), []
        for index, weights in enumerate(targets.weights):
            whole = self._whole(weights, step)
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

    def rival(self, asked: Bools, step: int) -> list[dict[str, float]]:
        """The item–rest form of the size that is asked, on the entities that `targets` scores."""
        simulation, targets, rows = self._simulation, self._targets, []
        sizes = asked[self._counted(step)].sum(axis=1)
        size = int(np.median(sizes)) if len(sizes) else step
        form = np.zeros(asked.shape[1], dtype=bool)
        form[item_rest_form(self._known, simulation.problem, size)] = True
        for weights, unit in zip(targets.weights, self._units(targets), strict=True):
            whole, n_asked = self._whole(weights, step), np.count_nonzero(weights[form])
            plain = self._keyed_mean(weights, simulation.answers[whole], form[None])
            known = self._known.values
            slope = _slope(self._keyed_mean(weights, known, form[None]), _total(weights, known))
            wanted = _total(weights, self._rerun[whole]) - _total(weights, self._prior)
            moved = np.nan_to_num(plain)
            rows.append(
                {
                    "rival_n_asked": n_asked,
                    "rival_rmse": np.sqrt(_mean((moved - wanted) ** 2)) / unit,
                    "rival_rmse_rescaled": np.sqrt(_mean((slope * moved - wanted) ** 2)) / unit,
                    "rival_r": _correlation(_total(weights, self._values[whole]), plain),
                }
            )
        return rows

    def by_entity(self, prediction: Prediction, step: int, test: Ints) -> dict[str, list[float]]:
        """In the targets' own units, for the entities that `targets` scores."""
        targets = self._targets
        truth, lower, upper = self._intervals(prediction, targets)
        inferred = targets.scored(weighted_sums(prediction.mean, targets.weights))
        rows, columns = np.nonzero(~np.isnan(truth + inferred) & self._counted(step)[:, None])
        cells = {"truth": truth, "prediction": inferred, "ci_lower": lower, "ci_upper": upper}
        labels = {"entity": test[rows].tolist(), "target": columns.tolist()}
        return labels | {name: each[rows, columns].tolist() for name, each in cells.items()}

    @property
    def _targets(self) -> Targets:
        if (targets := self._simulation.problem.targets) is None:
            raise ValueError("these scores need targets")
        return targets

    def _whole(self, weights: Floats, step: int) -> Bools:
        """A true score needs every one of its items."""
        return self._counted(step) & ~np.isnan(self._values[:, weights != 0]).any(axis=1)

    def _units(self, targets: Targets) -> Floats:
        """What a weighted mean's error is divided by, to be on the 0–1 scale or else its own."""
        pooled = targets.scale(self._known.scale)
        return pooled if self._known.normalize else pooled / targets.factor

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
        truth, lower, upper = self._intervals(prediction, targets)
        return np.where(np.isnan(truth + lower), np.nan, (lower <= truth) & (truth <= upper))

    def _intervals(
        self, prediction: Prediction, targets: Targets | None
    ) -> tuple[Floats, Floats, Floats]:
        """The truth, and the ends of the interval that a user sees."""
        truth = self._values if targets is None else weighted_sums(self._values, targets.weights)
        # A sum that lies on its bound must not miss it by rounding.
        slack = 1e-12 * np.abs(truth)
        if targets is not None:
            truth, slack = (
                targets.scored(truth),
                slack * targets.factor + 1e-12 * abs(targets.offset),
            )
        shown = Predictions(
            self._known,
            np.full(self._values.shape, np.nan),
            prediction,
            entities=pd.RangeIndex(len(truth)),
            level=NOMINAL_COVERAGE,
            targets=targets,
        )
        if not shown.has_intervals or np.isnan(truth).all():
            return truth, np.full(truth.shape, np.nan), np.full(truth.shape, np.nan)
        return truth, shown.ci_lower.to_numpy() - slack, shown.ci_upper.to_numpy() + slack

    def _keyed_mean(self, weights: Floats, values: Floats, items: Bools) -> Floats:
        # Centring on the training means puts reversed items, and any subset, on one scale.
        centred = np.where(items, values - self._prior, 0.0)
        with np.errstate(invalid="ignore"):
            return np.asarray(_total(weights, centred) / (items @ np.abs(weights)))

    def _agreement(
        self,
        weights: Floats,
        scale: float,
        whole: Bools,
        asked: Bools,
        mean: Floats,
        covered: Floats,
    ) -> tuple[float, ...]:
        total, keyed_mean = partial(_total, weights), partial(self._keyed_mean, weights)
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


def _total(weights: Floats, values: Floats) -> Floats:
    return weighted_sums(values, weights[None])[:, 0]


def _mean(values: Floats, *, skip: bool = True) -> float:
    known = values[~np.isnan(values)] if skip else values
    return float(known.mean()) if len(known) else np.nan


def _slope(x: Floats, y: Floats) -> float:
    """Of the regression of y on x; 1 if the pairs do not tell it."""
    both = ~np.isnan(x + y)
    if both.sum() < 3 or not np.ptp(x[both]):
        return 1.0
    return float(np.cov(x[both], y[both])[0, 1] / x[both].var(ddof=1))


def _correlation(truth: Floats, estimate: Floats) -> float:
    both = ~np.isnan(truth + estimate)
    if both.sum() < 3:
        return np.nan
    scores = score_batch(truth[None, both], [Prediction(estimate[None, both])], None, 1).scores
    return float(scores[0, 0, _PEARSON])
