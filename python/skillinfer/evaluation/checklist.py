"""The ten points of a sound evaluation."""

from __future__ import annotations

from dataclasses import dataclass, field, fields

import pandas as pd

from skillinfer._errors import unknown_label
from skillinfer.evaluation._display import Block, Displayed, blocks_html

Finding = tuple[bool | None, str]


@dataclass(frozen=True, kw_only=True, repr=False)
class Checklist(Displayed):
    """Each point is a pair: True (met), False (unmet) or None (not applicable), and the reason."""

    test_set_untouched: Finding = field(metadata={"title": "test set untouched until the end"})
    trivial_baseline: Finding = field(metadata={"title": "trivial baseline"})
    real_units: Finding = field(metadata={"title": "real units"})
    several_seeds: Finding = field(metadata={"title": "several seeds"})
    gaps_above_noise: Finding = field(metadata={"title": "gaps above noise"})
    k_fold_on_small_data: Finding = field(metadata={"title": "k-fold on small data"})
    errors_sliced: Finding = field(metadata={"title": "errors sliced"})
    confusion_matrix_read: Finding = field(metadata={"title": "confusion matrix read"})
    worst_predictions_read: Finding = field(metadata={"title": "worst predictions read"})
    uncertainty_reported: Finding = field(metadata={"title": "uncertainty reported"})

    @property
    def table(self) -> pd.DataFrame:
        """The columns point, status ("met", "unmet" or "not applicable") and reason."""
        rows = []
        for point in fields(self):
            met, reason = getattr(self, point.name)
            status = "not applicable" if met is None else "met" if met else "unmet"
            rows.append((point.metadata["title"], status, reason))
        return pd.DataFrame(rows, columns=["point", "status", "reason"])

    def __getitem__(self, point: str) -> str:
        """The status of one point, such as `checklist["several seeds"]`."""
        statuses = self.table.set_index("point")["status"]
        if point not in statuses.index:
            raise unknown_label("point", point, statuses.index)
        return str(statuses[point])

    def _blocks(self) -> list[Block]:
        rows = self.table.itertuples(index=False)
        return ["\n".join(f"{status:<15} {point}: {reason}" for point, status, reason in rows)]

    def _repr_html_(self) -> str:
        return blocks_html([self.table])
