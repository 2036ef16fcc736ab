"""What a user is told when entities lie outside what the table knows, or answered carelessly."""

from __future__ import annotations

import math
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._entity_novelty import EntityNovelty
from skillinfer._novelty import CONTRADICTORY, REASONS, Novelty, NoveltyModel
from skillinfer._present.words import joined, listed
from skillinfer._screening.screen import CONSTANT, FALSE_ALARMS, Screen, unasked_screen
from skillinfer._screening.words import GAVE, flagged_text
from skillinfer._support.arrays import Bools, Floats, Ints
from skillinfer.methods.covariance import LowRank

_MOST_NAMED = 4
# A share is estimated well enough from this many rows of a batch.
_MOST_ROWS_EXAMINED = 1000
_SURPRISE, _WORTH_A_LOOK = 0.01, 0.05
_CAVEAT = "Predictions there are extrapolations, which may miss by more than their intervals say."


def entity_note(novelty: EntityNovelty, row: Floats, noise: Floats) -> str:
    """For one entity that is outside: a sentence that names the values."""
    values = _values_to_blame(novelty.model, row, noise, novelty.reason)
    score = max(novelty.score, 1.01)  # rounding must not bring it back to the limit
    return (
        f"This entity is outside what the table knows (novelty {score:.3g}, where 1 is the limit): "
        f"{values}. {_CAVEAT}"
    )


def batch_notes(
    model: NoveltyModel, observed: Floats, noise: Floats, entities: pd.Index[Any], extremes: Floats
) -> list[str]:
    """A sentence, if more entities are outside than chance explains, or one is very far out.

    Of a questionnaire, another tells of careless respondents.
    `extremes` are the least and the greatest given value of each feature.
    """
    if not len(observed):
        return []
    screen = unasked_screen(model.data)
    if len(observed) == 1:
        alone = EntityNovelty.of_row(model, observed[0], noise)
        note = entity_note(alone, observed[0], noise) if alone.is_outside else None
        return _both(note, None if screen is None else _of_one_respondent(screen, observed))
    # Chance gives the worst of n ordinary entities a novelty that grows far slower than this.
    far = math.sqrt(len(observed))
    gaps = np.fmax(model.data.columns.min - extremes[0], extremes[1] - model.data.columns.max)
    examined = np.arange(0, len(observed), 1 + len(observed) // _MOST_ROWS_EXAMINED)
    is_sample, size = len(examined) < len(observed), len(examined)
    if is_sample and (is_far := gaps > far * model.std).any():
        columns = observed[:, is_far]
        ends = np.append(np.nanargmin(columns, axis=0), np.nanargmax(columns, axis=0))
        examined = np.append(examined, np.setdiff1d(ends, examined))
    novelty = model.of(observed[examined], noise)
    count = int(novelty.is_outside[:size].sum())
    careless = None
    if screen is not None:
        careless = _of_respondents(screen, observed, entities, examined[:size], novelty)
    if novelty.score.max() <= far and _binomial_tail(count, size, model.chance) > _SURPRISE:
        return _both(None, careless)
    places = np.argsort(-novelty.score, kind="stable")[: novelty.is_outside.sum()]
    rows, reasons = examined[places], novelty.reason[places]
    kinds = joined([f"{n:,} {reason}" for reason, n in Counter(reasons).most_common()])
    names = entities.take(rows).to_flat_index().tolist()
    scope = f" examined, of {len(observed):,}," if is_sample else ""
    note = (
        f"{len(rows):,} of {len(examined):,} entities{scope} {'is' if len(rows) == 1 else 'are'} "
        f"outside what the table knows ({kinds}): {listed(names, 3)}. For {names[0]!r}, "
        f"{_values_to_blame(model, observed[rows[0]], noise, reasons[0])}. {_CAVEAT}"
    )
    return _both(note, careless)


def _both(note: str | None, more: str | None) -> list[str]:
    return [each for each in (note, more) if each]


def _of_one_respondent(screen: Screen, observed: Floats) -> str | None:
    """Answers that contradict each other are the novelty's to tell."""
    answers = screen.items.answers(observed)
    if screen.is_straight(answers)[0] and screen.reasons(screen.evidence(answers))[0] == CONSTANT:
        return f"This respondent gave {GAVE[CONSTANT]}, which looks careless."
    return None


def _of_respondents(
    screen: Screen, observed: Floats, entities: pd.Index[Any], rows: Ints, novelty: Novelty
) -> str | None:
    """If more look careless than chance explains, or one is too plainly constant for chance.

    Screening costs far more than predicting, so cheap signs choose whom it is spent on.
    """
    size, answers = len(rows), screen.items.answers(observed[rows])

    def are_many(flags: Bools, chance: float, surprise: float) -> bool:
        count = int(flags.sum())
        return count > chance * size and _binomial_tail(count, size, chance) <= surprise

    if not are_many(
        novelty.ratios[:size, REASONS == CONTRADICTORY] > 1, FALSE_ALARMS, _WORTH_A_LOOK
    ):
        is_suspect = screen.is_straight(answers)
        rows, answers = rows[is_suspect], answers[is_suspect]
    if not len(rows):
        return None
    found = screen.evidence(answers)
    reasons = screen.reasons(found)
    is_plain = (reasons == CONSTANT) & (found.constant > math.log(size / _SURPRISE))
    if not is_plain.any() and not are_many(reasons != "", 2 * FALSE_ALARMS, _SURPRISE):
        return None
    text = flagged_text(reasons, found.score, entities.take(rows), size, len(observed))
    return f"{text} What is predicted for them means little."


def _values_to_blame(model: NoveltyModel, row: Floats, noise: Floats, reason: str) -> str:
    given, sizes, beyond = [], [], []
    for j in (~np.isnan(row)).nonzero()[0].tolist():
        value, (low, high, mean, std, *_, constant) = row.item(j), model.by_feature[j]
        excess = max(value - high, low - value)
        if std > 0 or (excess > 0 and not math.isnan(constant) and reason != CONTRADICTORY):
            given.append(j)
            sizes.append(abs(value - mean) / std)
            beyond.append(excess / std if std > 0 else 1.0)
    if reason == CONTRADICTORY:
        weights = _misfits(model, row, np.array(given), noise).tolist()
        least, floor = 2, max(weights) / 2
    else:
        weights, least, floor = beyond if max(beyond) > 0 else sizes, 1, 0.0
    order = sorted(range(len(given)), key=weights.__getitem__, reverse=True)
    blamed = [given[i] for i in order[: max(least, sum(weight > floor for weight in weights))]]
    scope, names = "usually" if model.data.is_given else "the table has", model.data.features.names
    texts = []
    for j in blamed[:_MOST_NAMED]:
        low, high = model.by_feature[j][:2]
        texts.append(f"{names[j]!r} = {row.item(j):g} ({scope} {low:.4g} to {high:.4g})")
    texts += [f"{len(blamed) - _MOST_NAMED:,} more"] if len(blamed) > _MOST_NAMED else []
    if reason == CONTRADICTORY:
        return f"{joined(texts)} contradict each other or the rest"
    return f"it is {reason}, with {joined(texts)}"


def _misfits(model: NoveltyModel, row: Floats, given: Ints, noise: Floats) -> Floats:
    """Each value's standardised gap to what the others predict: (A⁻¹ r)ⱼ / √(A⁻¹)ⱼⱼ."""
    std, covariance = model.std[given], model.gaussian.covariance
    errors, z = model.noise(noise)[given] ** 2, (row - model.gaussian.mean)[given] / std
    if isinstance(covariance, LowRank):
        block = covariance.among(given)
        system = LowRank(block.specific + errors, block.factor).scaled(1 / std)
        return np.asarray(np.abs(system.solve(z)) / np.sqrt(system.inverse_diagonal()))
    matrix = covariance[given[:, None], given] + np.diag(errors)
    precision = np.linalg.inv(matrix / (std[:, None] * std))
    return np.asarray(np.abs(precision @ z) / np.sqrt(precision.diagonal()))


def _binomial_tail(count: int, size: int, chance: float) -> float:
    """P(X ≥ count)."""
    k = np.arange(1, size + 1)
    steps = np.log((size - k + 1) / k * chance / (1 - chance))
    log_masses = size * math.log1p(-chance) + np.append(0.0, steps.cumsum())
    return float(np.exp(log_masses[count:]).sum())
