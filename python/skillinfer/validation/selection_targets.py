"""What the test of a plan finds for each target: agreement, reliability, the rival and groups."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._present.blocks import Block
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


_AGREEMENT = ["r", "r_asked_mean", "r_unasked", "r_unasked_asked_mean", "coverage"]
_RELIABILITY = ["n_items", "n_asked", "n_entities", "alpha", "alpha_asked"]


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

    def blocks(self) -> Iterator[Block]:
        yield self.agreement.map(_two_places)
        yield (
            "r correlates the inferred score with the full one, and r_asked_mean the plain "
            "mean of the asked items. The r_unasked columns leave the asked items out of the "
            "full score. Coverage is that of 90% intervals."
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
    table = pd.DataFrame(rows, names.flat[is_scale].rename("scale"), _RELIABILITY)
    return table if agreement is None else table.assign(r=agreement["r"].to_numpy()[is_scale])


def reliability_blocks(table: pd.DataFrame) -> Iterator[Block]:
    shares = [name for name in ("alpha", "alpha_asked", "r") if name in table]
    yield table.assign(**{name: table[name].map(_two_places) for name in shares})
    beside = " r is the inferred score's held-out correlation with the full one." * ("r" in table)
    yield (
        "Cronbach's alpha is of the full scale, over the n_entities that answered all of it, and "
        "alpha_asked of the plan's items, which takes two. Both are from real answers. The plan "
        f"avoids items that repeat each other, which lowers alpha_asked.{beside}"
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
