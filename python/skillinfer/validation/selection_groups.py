"""A short form's scores in each group of entities, and the gaps between groups that it keeps."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from skillinfer._present.blocks import Block
from skillinfer._present.rounding import aligned, percents, rounded
from skillinfer._present.words import counted, entities
from skillinfer._support.arrays import Ints
from skillinfer._support.checks import fault
from skillinfer._table.dataset import Dataset
from skillinfer._table.groups import per_entity
from skillinfer.evaluation.gaps_kept import FEWEST_ENTITIES, findings, group_gaps
from skillinfer.evaluation.slices import slice_errors
from skillinfer.validation.held_out import attribute_of

__all__: list[str] = []


By: TypeAlias = "Hashable | pd.Series[Any] | list[Any]"

_SLICE_COLUMNS = ["n", "bias", "rmse", "coverage", "small"]
_MOST_ROWS, _MOST_SENTENCES = 40, 10


def attributes_of(data: Dataset, by: By) -> dict[str, pd.Series[Any]]:
    """A value for each entity, by the attribute's name."""
    found: dict[str, pd.Series[Any]] = {}
    for key in [] if by is None else by if isinstance(by, list) else [by]:
        values = per_entity(data, key, "by")
        if not isinstance(key, pd.Series):
            values = attribute_of(data, key)
        name = "group" if values.name is None else str(values.name)
        if values.isna().all():
            raise fault("by", f"is {name!r}, which no entity has")
        if name in found and not values.equals(found[name]):
            raise fault("by", f"has two Series called {name!r}: give each a name of its own")
        found[name] = values
    return found


@dataclass(frozen=True, eq=False)
class GroupScores:
    """Of one attribute. The tables are indexed by target and group, in the targets' own units."""

    name: str
    #: n (distinct held-out entities), bias, rmse, coverage and small.
    slices: pd.DataFrame
    #: From `evaluation.group_gaps`.
    gaps: pd.DataFrame

    @classmethod
    def of(
        cls, name: str, values: pd.Series[Any], scores: pd.DataFrame, clusters: Ints | None
    ) -> GroupScores:
        """`scores` has a row for each split, held-out entity (a position) and target."""
        if scores.empty:
            return cls(name, pd.DataFrame(), pd.DataFrame())
        rows = scores["entity"].to_numpy()
        scores = scores.assign(group=_whole_if_so(values).take(rows).set_axis(scores.index))
        slices = slice_errors(scores, ["target", "group"], task="regression", groups="entity")
        # Relatives are one witness, as an entity is that several splits hold out.
        witnesses = scores if clusters is None else scores.assign(entity=clusters[rows])
        gaps = group_gaps(witnesses, "group", of="target")
        return cls(name, slices.assign(n=slices["n_groups"])[_SLICE_COLUMNS], gaps)

    @property
    def distortions(self) -> list[str]:
        """A sentence for each target that has a gap which is not kept, on the clearest one."""
        if self.gaps.empty:
            return []
        found = findings(self.gaps).reset_index().drop_duplicates("target")
        sentences = [self._sentence(row) for row in found[:_MOST_SENTENCES].to_dict("records")]
        if (more := len(found) - _MOST_SENTENCES) > 0:
            sentences.append(f"It distorts gaps by {self.name} in {counted(more, 'more target')}.")
        return sentences

    @property
    def verdict(self) -> str:
        return " ".join(self.verdict_lines)

    @property
    def verdict_lines(self) -> list[str]:
        if self.gaps.empty:
            return [
                f"No gap by {self.name} can be tested: that takes {entities(FEWEST_ENTITIES)} with "
                "a full score on each side, held out and unrelated."
            ]
        if distortions := self.distortions:
            return [*distortions, "Do not compare these groups by the inferred scores."]
        return [
            f"Of {counted(len(self.gaps), 'gap')} by {self.name}, the short form changes none by "
            "a clear amount; the intervals say how much it might."
        ]

    def blocks(self) -> Iterator[Block]:
        if self.slices.empty:
            return
        slices = self.slices
        size = slices["bias"].abs() / slices["rmse"] * np.sqrt(slices["n"]) * ~slices["small"]
        yield (
            f"The targets by {self.name}, in their own units, on held-out entities. Bias is the "
            f"inferred score less the true one.{_cut(slices, 'clearest biases')}"
        )
        errors = aligned([*slices["bias"], *slices["rmse"]])
        columns = {
            "entities": slices["n"],
            "bias": errors[: len(slices)],
            "error (rmse)": errors[len(slices) :],
            "inside 90% interval": percents(slices["coverage"]),
            "under 30": slices["small"],
        }
        yield self._shown(pd.DataFrame(columns, slices.index), size)
        if self.gaps.empty:
            return
        gaps = self.gaps
        yield (
            f"The gaps by {self.name}, in the full and in the inferred scores, and the share kept "
            "with its 95% interval (n/a if the true gap is within noise). A finding is tested at "
            f"5% over all of these gaps together.{_cut(gaps, 'clearest changes')}"
        )
        table = gaps[["against"]].assign(
            true=aligned(gaps["true_gap"]),
            inferred=aligned(gaps["predicted_gap"]),
            kept=[_share(row, "{} ({} to {})") for row in gaps.to_dict("records")],
            finding=gaps["finding"],
        )
        yield self._shown(table, gaps["change"].abs() / (gaps["ci_upper"] - gaps["ci_lower"]))

    def _shown(self, table: pd.DataFrame, size: pd.Series[float]) -> pd.DataFrame:
        largest = np.argsort(-size.fillna(0).to_numpy(), kind="stable")[:_MOST_ROWS]
        return table.take(np.sort(largest)).rename_axis(index=["target", self.name])

    def _sentence(self, row: dict[Hashable, Any]) -> str:
        """The higher group comes first, so that the gap is positive."""
        sides = [f"{self.name} {row['group']}", f"{self.name} {row['against']}"]
        if row["against"] == "the rest":
            sides[1] = "the rest"
        sign = np.sign(row["predicted_gap" if row["finding"] == "invented" else "true_gap"]) or 1
        noise = max(abs(row["true_gap"]), abs(row["predicted_gap"]))
        true, inferred = (rounded(sign * row[x], noise) for x in ("true_gap", "predicted_gap"))
        verb = {"shrunk": "shrinks", "reversed": "reverses"}.get(row["finding"], "widens")
        kept = _share(row, ": it keeps {} of it (95% interval {} to {})", otherwise="")
        higher, lower = sides[:: int(sign)]
        return (
            f"The short form {verb} the gap in {row['target']} between {higher} and {lower} from "
            f"{true} to {inferred}{kept if row['finding'] == 'shrunk' else ''}."
        )


def _whole_if_so(values: pd.Series[Any]) -> pd.Series[Any]:
    """Codes such as 1 and 2 are floats if one is missing, and would be shown as 1.0 and 2.0."""
    return values.convert_dtypes() if values.dtype.kind == "f" else values


def _share(row: dict[Hashable, Any], form: str, otherwise: str = "n/a") -> str:
    if np.isnan(row["kept"]):
        return otherwise
    return form.format(*(f"{row[name]:.0%}" for name in ("kept", "kept_lower", "kept_upper")))


def _cut(table: pd.DataFrame, which: str) -> str:
    return f" These are the {_MOST_ROWS} {which} of {len(table):,}." * (len(table) > _MOST_ROWS)
