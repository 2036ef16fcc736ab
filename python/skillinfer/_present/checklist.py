"""The ten points of a sound evaluation."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, fields

import pandas as pd

from skillinfer._present.blocks import Block, Displayed, blocks_html
from skillinfer._present.words import listed, unknown_label

Finding = tuple[bool | None, str]

#: Below this many rows, one validation split is mostly noise.
SMALL_DATA = 3000
TWO_FOLDS = (
    "Two folds say little of the spread: their ± can be small by chance, and a gap is hard to "
    "show. Use five folds or more."
)
NO_CONFUSION: Finding = (None, "This is a regression.")


@dataclass(frozen=True, kw_only=True, repr=False)
class Checklist(Displayed):
    """Ten points of a sound evaluation. It prints those that apply, and `table` has them all.

    Each point is a pair: True (met), False (unmet) or None (not applicable), and the reason.

    Attributes:
        test_set_untouched: The test rows were scored at most once, and guided no choice.
        trivial_baseline: The mean or the majority class was scored too.
        real_units: The score is in the units of the data.
        several_seeds: Each model ran under two seeds or more.
        gaps_above_noise: The chosen model beats every rival by more than noise.
        k_fold_on_small_data: A small table was tested in folds, and not on one split.
        errors_sliced: The errors were looked at by slice of the data.
        confusion_matrix_read: The confusion matrix of a classification was looked at.
        worst_predictions_read: The rows with the largest errors were looked at.
        uncertainty_reported: Scores come with their noise.
    """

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

    def blocks(self) -> list[Block]:
        """A line for each point that applies."""
        rows = applicable(self).itertuples(index=False)
        return [[f"[{status}] {point}: {reason}" for point, status, reason in rows]]

    def _repr_html_(self) -> str:
        return blocks_html([applicable(self)])


def applicable(checklist: Checklist) -> pd.DataFrame:
    """The rows of its table that people are shown."""
    table = checklist.table
    return table[table["status"] != "not applicable"].reset_index(drop=True)


def judge(
    *,
    test_set: Finding,
    baseline: str,
    is_classification: bool,
    units: Finding,
    n_seeds: int | None,
    n_splits: int,
    are_folds: bool,
    n_rows: int,
    leader: str,
    tied: Sequence[str],
    shown: Collection[str],
    how_to_show: str,
    has_noise: bool = True,
) -> Checklist:
    """The ten points, from what was really done.

    Args:
        test_set: Whether final test rows were kept out of every choice.
        baseline: What the trivial baseline was.
        is_classification: Classes have a confusion matrix, and no units.
        units: Whether the score is in the units of the data.
        n_seeds: None where it is known that no model takes a seed.
        n_splits: How many sets of rows were held out.
        are_folds: Whether they test every row once.
        n_rows: How many rows there were to split.
        leader: The model with the best mean.
        tied: The rivals, the baseline among them, that it does not beat by more than noise.
        shown: Which of "slices", "confusion" and "worst" the user has seen.
        how_to_show: Advice for the others, with {} for that name.
        has_noise: Whether the scores' noise could be measured.
    """

    def seen(what: str, done: str) -> Finding:
        return (True, done) if what in shown else (False, how_to_show.format(what))

    seeds: Finding = (False, "One run of each model says nothing about seed noise.")
    if n_seeds is None:
        seeds = (None, "No model has a random_state.")
    elif n_seeds > 1:
        seeds = (True, f"Each model ran under {n_seeds} seeds.")

    gaps: Finding = (True, f"{leader} beats every rival by more than noise.")
    if tied:
        gaps = (False, f"{leader} does not beat {listed(tied, 3)} by more than noise.")

    k_fold: Finding = (True, f"{n_splits} folds over {n_rows:,} rows.")
    if n_splits > 1 and not are_folds:
        k_fold = (None, f"{n_splits} repeated splits stand in for folds, which test every row.")
    elif n_splits == 1 and n_rows < SMALL_DATA:
        k_fold = (False, f"Only one split, with {n_rows:,} rows: under {SMALL_DATA:,}, use folds.")
    elif n_splits == 1:
        k_fold = (None, f"{n_rows:,} rows are enough for one split.")

    noise: Finding = (True, "Scores come with their noise, and gaps with an interval.")
    return Checklist(
        test_set_untouched=test_set,
        trivial_baseline=(True, f"{baseline} was scored too."),
        real_units=(None, "Classes have no units.") if is_classification else units,
        several_seeds=seeds,
        gaps_above_noise=gaps,
        k_fold_on_small_data=k_fold,
        errors_sliced=seen("slices", "Held-out errors were sliced."),
        confusion_matrix_read=(
            seen("confusion", "It was shown.") if is_classification else NO_CONFUSION
        ),
        worst_predictions_read=seen("worst", "They were listed."),
        uncertainty_reported=noise if has_noise else (False, "One split says nothing about noise."),
    )
