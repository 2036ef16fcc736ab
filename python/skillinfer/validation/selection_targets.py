"""What the test of a plan finds for each target: agreement, reliability, the rival and groups."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._present.blocks import Block
from skillinfer._present.rounding import percents
from skillinfer._table.dataset import Dataset
from skillinfer._table.labels import Labels
from skillinfer.population import Population
from skillinfer.selection import Plan, SelectionProblem
from skillinfer.targets import TargetsLike
from skillinfer.validation.coverage import Coverage
from skillinfer.validation.item_statistics import cronbach_alpha
from skillinfer.validation.options import CurveOptions
from skillinfer.validation.pieces import Piece
from skillinfer.validation.selection_curve import agreement_of, run_curve
from skillinfer.validation.selection_groups import GroupScores
from skillinfer.validation.selection_job import Extras
from skillinfer.validation.selection_rival import Rival, has_rival

__all__: list[str] = []


_CORRELATIONS = {
    "r": "inferred",
    "r_asked_mean": "plain mean",
    "r_unasked": "inferred (rest)",
    "r_unasked_asked_mean": "plain mean (rest)",
}
_AGREEMENT = [*_CORRELATIONS, "coverage"]
_RELIABILITY = {
    "n_items": "items",
    "n_asked": "asked",
    "n_entities": "entities",
    "alpha": "alpha of all",
    "alpha_asked": "alpha of the asked",
}


@dataclass(frozen=True, eq=False)
class TargetFindings:
    agreement: pd.DataFrame
    coverages: list[Coverage]
    rival: Rival | None
    groups: dict[str, GroupScores]

    @classmethod
    def of(
        cls,
        pop: Population,
        targets: TargetsLike,
        plan: Plan,
        size: int,
        attributes: dict[str, pd.Series[Any]],
        options: CurveOptions,
    ) -> TargetFindings:
        extras = Extras(rival=True, entity_scores=bool(attributes))
        job, pieces, rows = run_curve(
            pop, [size], ["variance_reduction"], targets, extras, **options
        )
        data, problem, found = job.data, job.problem, agreement_of(job, rows)
        rival, groups = None, {}
        if has_rival(data, problem):
            rival = Rival.of(data, problem, len(plan.features), rows)
        if attributes:
            scores = _entity_scores(pieces, problem.scales(data)[0])
            groups = {
                name: GroupScores.of(name, values, scores, job.splits.groups)
                for name, values in attributes.items()
            }
        agreement = found.groupby("target", sort=False)[_AGREEMENT].mean()
        return cls(
            agreement, _coverages(found, job.method.label, len(data.entities)), rival, groups
        )

    def main_scores(self) -> pd.DataFrame:
        columns = {
            "correlation with the full score": self.agreement["r"].map(_two_places),
            "inside 90% interval": percents(self.agreement["coverage"]),
        }
        return pd.DataFrame(columns, self.agreement.index)

    def blocks(self) -> Iterator[Block]:
        shown = self.agreement[list(_CORRELATIONS)].map(_two_places).rename(columns=_CORRELATIONS)
        yield shown.assign(**{"inside 90% interval": percents(self.agreement["coverage"])})
        yield (
            "These are correlations with each target's full score: of the inferred score, and of "
            "the plain mean of the asked items. The columns marked (rest) leave the asked items "
            "out of the full score, so that no item is correlated with itself."
        )


def reliability_of(
    data: Dataset, problem: SelectionProblem, plan: Plan, agreement: pd.DataFrame | None
) -> pd.DataFrame | None:
    """Of each scale that has several items, from the table's real answers."""
    (names, weights), rows = problem.scales(data), []
    is_scale = np.count_nonzero(weights, axis=1) > 1
    if not is_scale.any():
        return None
    is_asked = np.zeros(len(data.features), dtype=bool)
    is_asked[data.features.positions(plan.features, "the plan")] = True
    for row in weights[is_scale]:
        (items,) = row.nonzero()
        keyed, asked = data.values[:, items] * row[items], is_asked[items]
        alpha, n_entities = cronbach_alpha(keyed)
        rows.append(
            (len(items), asked.sum(), n_entities, alpha, cronbach_alpha(keyed[:, asked])[0])
        )
    table = pd.DataFrame(rows, names.flat[is_scale].rename("scale"), list(_RELIABILITY))
    return table if agreement is None else table.assign(r=agreement["r"].to_numpy()[is_scale])


def reliability_blocks(table: pd.DataFrame) -> Iterator[Block]:
    alphas = {name: table[name].map(_two_places) for name in ("alpha", "alpha_asked")}
    yield table[list(_RELIABILITY)].assign(**alphas).rename(columns=_RELIABILITY)
    yield (
        "Cronbach's alpha says how well a scale's items agree, and takes two items. It is from the "
        "real answers of the entities that answered the whole scale. The plan avoids items that "
        "repeat each other, which lowers the alpha of the asked ones."
    )


def _two_places(value: float) -> str:
    return "n/a" if pd.isna(value) else f"{value:.2f}"


def _entity_scores(pieces: Sequence[Piece], targets: Labels) -> pd.DataFrame:
    scores = pd.concat([pd.DataFrame(each.facts["scores"]) for each in pieces], ignore_index=True)
    codes = scores["target"].to_numpy(np.int64)
    return scores.assign(target=pd.Categorical.from_codes(codes, targets.flat))


def _coverages(agreement: pd.DataFrame, method: str, n_entities: int) -> list[Coverage]:
    return [
        # An entity that several splits test counts once.
        Coverage.of_rate(
            method,
            f"the scores on {target!r}",
            rows["coverage"].mean(),
            min(rows["n_entities"].sum(), n_entities),
        )
        for target, rows in agreement.dropna(subset="coverage").groupby("target", sort=False)
    ]
