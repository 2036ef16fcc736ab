"""A batch of new entities: from a user's frame to its labelled predictions, with their warnings."""

from __future__ import annotations

from functools import partial
from typing import Any

import pandas as pd

from skillinfer._entities import new_entities, warn_of_batch
from skillinfer._fits import Fits
from skillinfer._outside import batch_notes
from skillinfer._support.arrays import Floats, frozen
from skillinfer._support.checks import check_share
from skillinfer._support.errors import warn
from skillinfer._table.labels import PerFeature
from skillinfer._table.suspicions import warn_if_other_unit
from skillinfer.methods.prediction import Prediction
from skillinfer.methods.registry import MethodLike
from skillinfer.predictions import Predictions
from skillinfer.scales import warn_of_no_answers
from skillinfer.targets import Targets, TargetsLike


def predict(
    fits: Fits,
    frame: pd.DataFrame,
    *,
    level: float,
    noise: PerFeature | None,
    method: MethodLike,
    targets: TargetsLike | None,
    attributes: pd.DataFrame | None,
) -> Predictions:
    """See `Population.predict`."""
    data, level = fits.data, check_share(level, "level")
    goals = None if targets is None else Targets.of(targets, data.features)
    observed, extremes = data.batch_of(frame)
    warn_if_other_unit(data, *extremes)
    noises, entities = fits.noise(noise, method), frame.index
    new = new_entities(data, fits.resolve(method), entities, attributes)
    prediction = fits.model(method).predict(frozen(observed), noises, new)
    shown = labelled(fits, prediction, observed, noises, entities, level=level, targets=goals)
    warn_of_batch(fits, method, attributes, new, len(frame))
    for note in batch_notes(fits.novelty, observed, noises, entities, extremes):
        warn(note)
    if goals is not None and goals.are_scales:
        warn_of_no_answers(observed, entities)
    return shown


def labelled(
    fits: Fits,
    prediction: Prediction,
    observed: Floats,
    noise: Floats,
    entities: pd.Index[Any],
    *,
    level: float,
    targets: Targets | None = None,
) -> Predictions:
    """A method's prediction from these cells, as a user gets it."""
    return Predictions(
        fits.data,
        observed,
        prediction,
        entities=entities,
        level=level,
        targets=targets,
        novelty=partial(fits.novelty.of, observed, noise),
        noise=noise,
        fill=partial(_holes_of, fits),
    )


def _holes_of(fits: Fits, rows: Floats) -> Prediction:
    """Kalman's prediction of any entities' empty cells, whichever method is asking."""
    return fits.gaussian.predict(rows, fits.noise(None))
