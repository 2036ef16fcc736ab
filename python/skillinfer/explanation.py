"""Why a prediction is what it is: what each source added, and whom it leaned on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._present.blocks import Block, Displayed
from skillinfer._present.plain import json_ready
from skillinfer._support.arrays import Bools, Floats
from skillinfer.methods.prediction import Explains, weighted_sums

__all__ = ["Explanation"]


_MOST_PRINTED = 20


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Displayed):
    """What names and attributes added to the predictions of "informed", as `explain` finds it.

    A profile's explanation has no index level `entity`.

    Attributes:
        sources: How far each source moves the mean, in the table's units and before bounds. It has
            a row for each `entity` and inferred `feature`, or `target`. The columns are `name`,
            each attribute that was used, and on a sparse table `cells present` and `feature names`
            if they count.
        relatives: The `weight` of the known entities that were leaned on most, with a row for each
            `entity` and `relative`, the strongest first.
    """

    sources: pd.DataFrame
    relatives: pd.DataFrame

    def blocks(self) -> list[Block]:
        """Return the sentences and the tables that printing it shows."""
        sources, relatives = self.sources, self.relatives
        moves = "How far each source moves the mean, in the table's units"
        if len(sources) > _MOST_PRINTED:
            moves += f"; the largest {_MOST_PRINTED} of {len(sources):,}"
            sizes = sources.abs().sum(axis=1).to_numpy()
            sources = sources.iloc[np.argsort(-sizes, kind="stable")[:_MOST_PRINTED]]
        leaned = "The known entities leaned on"
        if len(relatives) > _MOST_PRINTED:
            leaned += f"; the first {_MOST_PRINTED} of {len(relatives):,}"
        blocks: list[Block] = [f"{moves}:", sources] if sources.size else []
        if relatives.empty:
            return [*blocks, "No known entity was leaned on."]
        return [*blocks, f"{leaned}:", relatives.head(_MOST_PRINTED)]

    def to_dict(self) -> dict[str, Any]:
        """Return plain values for JSON: a record for each contribution, and for each relative."""
        labels = self.sources.index.to_frame().to_dict("records")
        sources = [
            label | {"source": source, "contribution": value}
            for label, row in zip(labels, self.sources.to_numpy().tolist(), strict=True)
            for source, value in zip(self.sources.columns, row, strict=True)
        ]
        relatives = self.relatives.reset_index().to_dict("records")
        return dict(json_ready({"sources": sources, "relatives": relatives}))


@dataclass(frozen=True, eq=False)
class Explainer:
    """A prediction of the features, with what it takes to label its explanation."""

    prediction: Explains
    known: pd.Index[Any]
    #: Targets × features, if targets are shown in place of the features.
    weights: Floats | None

    def explain(
        self, entities: pd.Index[Any], columns: pd.Index[Any], wanted: Bools, most: int
    ) -> Explanation:
        kind, moves = "feature", self.prediction.contributions()
        if self.weights is not None:
            kind = "target"
            moves = {source: weighted_sums(each, self.weights) for source, each in moves.items()}
        rows, places = np.nonzero(wanted)
        sources = pd.DataFrame(
            np.reshape([each[wanted] for each in moves.values()], (len(moves), len(rows))).T,
            _index(entity=entities.take(rows), **{kind: columns.take(places)}),
            pd.Index(list(moves), tupleize_cols=False),
        )
        positions, weights = self.prediction.relatives(min(most, len(self.known)))
        found = positions >= 0
        pairs = _index(
            entity=entities.take(np.nonzero(found)[0]), relative=self.known.take(positions[found])
        )
        return Explanation(sources, pd.DataFrame({"weight": weights[found]}, pairs))


def _index(**levels: pd.Index[Any]) -> pd.MultiIndex:
    flat = [each.to_flat_index() for each in levels.values()]
    return pd.MultiIndex.from_arrays(flat, names=list(levels))
