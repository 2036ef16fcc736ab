"""One split of a held-out evaluation: fit, reveal, predict, score."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from skillinfer._native import core
from skillinfer._support.arrays import Bools, Floats, Ints, frozen
from skillinfer._support.progress import Tick
from skillinfer._support.threads import raise_if_cancelled
from skillinfer._table.attributes import Attributes
from skillinfer._table.columns import Columns
from skillinfer._table.dataset import Dataset
from skillinfer.methods import Prediction
from skillinfer.methods.adaptive import Adaptive, fit_for_counts
from skillinfer.methods.estimator import Estimator
from skillinfer.methods.protocol import context_for
from skillinfer.methods.reading import labels_for, own_entities
from skillinfer.metrics import MAPE, METRICS, NOMINAL_COVERAGE, mape_of, score_batch
from skillinfer.validation.pieces import Piece, joined, revisions_of, split_facts, with_dependants
from skillinfer.validation.splits import Purpose, Splits

__all__: list[str] = []


# Test entities are taken in chunks of this many cells, which bounds the working memory.
_CHUNK_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class HeldOutJob:
    data: Dataset
    splits: Splits
    methods: dict[str, Estimator]
    fractions: list[float]
    #: A fixed set of features to reveal, in place of random ones.
    observe: Ints | None
    noise: Floats
    #: Return the cells themselves in place of each entity's scores.
    wants_cells: bool
    wants_mape: bool = False

    @property
    def is_thread_safe(self) -> bool:
        return all(method.is_built_in for method in self.methods.values())

    @property
    def revisions(self) -> dict[str, int]:
        return revisions_of(self.methods.values(), self.data, self.splits)

    @property
    def estimators(self) -> list[Estimator]:
        return list(self.methods.values())

    def identity(self) -> dict[str, Any]:
        return {
            "function": "held_out_predictions" if self.wants_cells else "held_out_evaluation",
            "methods": [[name, method.identity()] for name, method in self.methods.items()],
            "frac_observed": self.fractions,
            "observe": self.observe,
            "obs_noise": self.noise,
        } | ({MAPE: True} if self.wants_mape else {})

    def __call__(self, split: int, threads: int, tick: Tick) -> Piece:
        train, test = self.splits.split(split)
        rows = frozen(self.data.values.take(train, axis=0))
        columns = Columns.of(rows, threads)
        context = context_for(
            self.data,
            threads,
            columns=columns,
            groups=None if self.splits.groups is None else self.splits.groups[train],
            seed=self.splits.method_seed(split),
            hidden_only=True,
        )
        methods, known = self.estimators, Attributes(self.data.attributes, train)
        models = []
        for method in methods:
            if type(method) is Adaptive:
                models.append(fit_for_counts(rows, self._observed_range(test), context))
            else:
                labels = labels_for(method, self.data, known)
                own = replace(context, **labels) if labels else context
                models.append(method.fit(rows, context=own))
        noise = self.noise * columns.range if self.data.normalize else self.noise
        facts: dict[str, Any] = split_facts(self.data, train, test, columns) | {
            "n_skipped": 0,
            "n_negative": 0,
            "warnings": [text for model in models for text in model.warnings],
            "revisions": self.revisions,
        }
        parts = []
        chunk = max(1, _CHUNK_CELLS // len(noise))
        for start in range(0, len(test), chunk):
            entities = test[start : start + chunk]
            told = [own_entities(method, self.data, known, entities) for method in methods]
            for index, fraction in enumerate(self.fractions):
                raise_if_cancelled()
                case = self._reveal(split, entities, fraction, noise, columns, threads)
                predictions = [
                    model.predict(case.observed, noise, each)
                    for model, each in zip(models, told, strict=True)
                ]
                if self.wants_cells:
                    part = self._cells(case, predictions, columns, threads)
                else:
                    part = self._scores(case, predictions, columns, facts, threads)
                parts.append(part | {"fraction": np.full(len(part["entity"]), index)})
                facts["n_skipped"] += case.n_skipped
                facts["is_mass"] = [
                    p.is_mass is not None and bool(p.is_mass.any()) for p in predictions
                ]
                tick(len(entities) / len(test) / len(self.fractions))
        result = joined(parts)
        if len(self.fractions) > 1:
            order = np.argsort(result["entity"], kind="stable")
            result = {name: values[order] for name, values in result.items()}
        return Piece(result, facts)

    def only(self, names: Collection[str]) -> HeldOutJob:
        methods, names = self.methods.items(), with_dependants(names)
        return replace(self, methods={title: each for title, each in methods if each.name in names})

    def updated(self, piece: Piece, names: Collection[str], update: Piece) -> Piece:
        # A method's rows, and their order, do not depend on which other methods run.
        columns = {name: values.copy() for name, values in piece.columns.items()}
        names = with_dependants(names)
        positions = [i for i, method in enumerate(self.methods.values()) if method.name in names]
        is_mass = list(piece.facts["is_mass"])
        for new, old in enumerate(positions):
            source, target = update.columns["method"] == new, piece.columns["method"] == old
            for name in columns.keys() - {"method"}:
                columns[name][target] = update.columns[name][source]
            is_mass[old] = update.facts["is_mass"][new]
        facts = {
            "is_mass": is_mass,
            "warnings": piece.facts["warnings"] + update.facts["warnings"],
            "revisions": self.revisions,
        }
        return Piece(columns, piece.facts | facts)

    def _observed_range(self, entities: Ints) -> tuple[float, float]:
        """Bounds on how many features any of them is shown with."""
        real = self.data.real_counts[entities]
        if self.observe is not None:
            most_holes = len(self.noise) - real.min(initial=len(self.noise))
            return len(self.observe) - most_holes, len(self.observe)
        counts = np.concatenate([_revealed(real, fraction) for fraction in self.fractions])
        return counts.min(initial=len(self.noise)), counts.max(initial=0)

    def _reveal(
        self,
        split: int,
        entities: Ints,
        fraction: float,
        noise: Floats,
        columns: Columns,
        threads: int,
    ) -> _Case:
        data = self.data
        real, candidates = data.real_counts[entities], data.features.sorted_positions
        if self.observe is None:
            counts = _revealed(real, fraction)
        else:
            candidates, counts = candidates[np.isin(candidates, self.observe)], real
        observed, truth = core.reveal(
            data.values,
            self.splits.seed,
            Purpose.MASK,
            split,
            entities,
            candidates,
            counts,
            noise,
            threads,
        )
        usable = counts < real
        if self.observe is not None or columns.unvarying:
            truth[:, columns.unvarying] = np.nan
            usable = np.asarray(~np.isnan(truth).all(axis=1) & ~np.isnan(observed).all(axis=1))
        return _Case(
            entities, frozen(observed), truth, usable, len(usable) - int(np.count_nonzero(usable))
        )

    def _scores(
        self,
        case: _Case,
        predictions: Sequence[Prediction],
        columns: Columns,
        facts: dict[str, Any],
        threads: int,
    ) -> dict[str, NDArray[Any]]:
        scaling = columns if self.data.normalize else None
        scores, n_negative, unfinished = score_batch(case.truth, predictions, scaling, threads)
        if unfinished is not None:
            self._refuse_gaps(unfinished)
        facts["n_negative"] += n_negative
        n_methods = len(predictions)
        rows = np.arange(scores.size // len(METRICS))
        metrics = scores.reshape(len(rows), len(METRICS)).T
        if case.n_skipped:
            rows = rows[case.usable.repeat(n_methods)]
            metrics = metrics[:, rows]
        entity, method = np.divmod(rows, n_methods)
        found = {
            "entity": case.entities[entity],
            "method": method,
            **dict(zip(METRICS, metrics, strict=True)),
        }
        if self.wants_mape:
            found[MAPE] = np.stack([mape_of(case.truth, p.mean) for p in predictions])[
                method, entity
            ]
        return found

    def _cells(
        self, case: _Case, predictions: Sequence[Prediction], columns: Columns, threads: int
    ) -> dict[str, NDArray[Any]]:
        hidden = ~np.isnan(case.truth)
        for index, prediction in enumerate(predictions):
            if not np.isfinite(prediction.mean[hidden]).all():
                self._refuse_gaps(index)
        shown = (hidden | ~np.isnan(case.observed)) & case.usable[:, None]
        row, method, feature = np.nonzero(shown[:, None].repeat(len(predictions), axis=1))
        described = [_describe(prediction, case.truth, threads) for prediction in predictions]
        cells = {
            "entity": case.entities[row],
            "method": method,
            "feature": feature,
            "truth": self.data.values[case.entities[row], feature],
            "observed": case.observed[row, feature],
        }
        for name in described[0]:
            values = np.stack([each[name] for each in described])[method, row, feature]
            cells[name] = np.where(hidden[row, feature], values, np.nan)
        # An observed cell is not predicted: it stands as it was given.
        cells["prediction"] = np.where(hidden[row, feature], cells["prediction"], cells["observed"])
        if self.data.normalize:
            cells |= {"offset": columns.min[feature], "scale": columns.range[feature]}
        return cells

    def _refuse_gaps(self, method: int) -> NoReturn:
        # Skipping such cells would let a method choose which cells it is scored on.
        raise ValueError(
            f"method {list(self.methods)[method]!r} left a hidden cell NaN or infinite"
        )


@dataclass(frozen=True, eq=False)
class _Case:
    entities: Ints
    observed: Floats
    #: NaN wherever a cell is not scored.
    truth: Floats
    #: The entities that have something to observe and something to score.
    usable: Bools
    n_skipped: int


def _revealed(real: Ints, fraction: float) -> Ints:
    # 100 × 0.29 is 28.999… in floating point.
    return np.maximum(1, np.minimum((real * fraction + 1e-9).astype(np.int64), real - 1))


def _describe(prediction: Prediction, truth: Floats, threads: int) -> dict[str, Floats]:
    names = ("std", "ci_lower", "ci_upper", "log_likelihood", "crps", "pit")
    scores = prediction.cell_scores(truth, threads)
    if scores is None:
        return {"prediction": prediction.mean, **dict.fromkeys(names, np.full(truth.shape, np.nan))}
    tail = (1 - NOMINAL_COVERAGE) / 2
    values = (
        prediction.std,
        prediction.quantile(tail),
        prediction.quantile(1 - tail),
        scores.log_likelihood,
        scores.crps,
        prediction.cdf(truth),
    )
    return {"prediction": prediction.mean, **dict(zip(names, values, strict=True))}
