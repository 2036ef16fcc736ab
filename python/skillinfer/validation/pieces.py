"""An evaluation as independent pieces, one for each split."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from skillinfer._native import core
from skillinfer._present.checklist import TWO_FOLDS
from skillinfer._present.words import listed
from skillinfer._support.arrays import Floats, Ints
from skillinfer._support.errors import warn
from skillinfer._support.progress import Tick
from skillinfer._table.columns import Columns
from skillinfer._table.dataset import Dataset
from skillinfer._table.suspicions import warn_if_noise_drowns
from skillinfer._table.twins import KEEP_TWINS_TOGETHER
from skillinfer.methods.estimator import Estimator
from skillinfer.methods.kalman import EM_REVISION, Kalman
from skillinfer.methods.reading import attribute_notes
from skillinfer.validation.splits import Splits

__all__: list[str] = []


#: The name under which the revision of kalman's fit to a wide table with holes is recorded.
EM = "EM"
_TWIN_SHARE_WORTH_A_WARNING = 0.02


@dataclass(frozen=True, eq=False)
class Piece:
    """One split's result. Labels appear as positions, so that it is plain numbers throughout."""

    columns: dict[str, NDArray[Any]]
    #: What else there is to report, in types that JSON can hold.
    facts: dict[str, Any]


class Job(Protocol):
    """Everything that a split needs. It is pickled to reach other processes."""

    @property
    def data(self) -> Dataset: ...

    @property
    def splits(self) -> Splits: ...

    @property
    def is_thread_safe(self) -> bool:
        """Whether splits may run side by side in one process."""

    @property
    def estimators(self) -> Sequence[Estimator]:
        """The methods that predict."""

    def identity(self) -> dict[str, Any]:
        """The settings that the result depends on, beside the table and the splits."""

    @property
    def revisions(self) -> dict[str, int]:
        """Of the built-in methods that it runs, by name."""

    def __call__(self, split: int, threads: int, tick: Tick) -> Piece: ...

    def only(self, names: Collection[str]) -> Job:
        """The least job that computes again all that these built-in methods gave."""

    def updated(self, piece: Piece, names: Collection[str], update: Piece) -> Piece:
        """An earlier piece, with what `only(names)` gave for its split in place."""


def revisions_of(methods: Iterable[Estimator], data: Dataset, splits: Splits) -> dict[str, int]:
    shape = _widest_shape(data, splits)
    revisions = {
        method.name: method.revision_on(*shape) for method in methods if method.is_built_in
    }
    if Kalman.name in revisions and data.missing_share and core.is_wide(*shape):
        revisions[EM] = EM_REVISION
    return revisions


def with_dependants(names: Collection[str]) -> set[str]:
    """The methods whose results change with these revised parts."""
    return {Kalman.name if name == EM else name for name in names}


def _widest_shape(data: Dataset, splits: Splits) -> tuple[int, int]:
    """A shape that is wide if any split's training rows are."""
    n_rows, width = data.values.shape
    if core.is_wide(1, width) and not core.is_wide(n_rows, width):
        n_rows = min(len(splits.split(i)[0]) for i in range(splits.count))
    return n_rows, width


def revised_methods(job: Job, pieces: Iterable[Piece]) -> list[str]:
    """The job's methods that had another revision in any of these pieces."""
    stored = [piece.facts["revisions"] for piece in pieces]
    return [name for name, now in job.revisions.items() if any(r[name] != now for r in stored)]


def joined(parts: Sequence[dict[str, NDArray[Any]]]) -> dict[str, NDArray[Any]]:
    if len(parts) == 1:
        return dict(parts[0])
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def split_facts(data: Dataset, train: Ints, test: Ints, training: Columns) -> dict[str, Any]:
    n_twins = 0
    if data.has_twins:
        in_training = np.zeros(len(data.entities), dtype=bool)
        in_training[data.twin_codes[train]] = True
        n_twins = int(np.count_nonzero(in_training[data.twin_codes[test]]))
    return {
        "n_train": len(train),
        "n_test": len(test),
        "n_twins": n_twins,
        "unscored": training.unvarying,
    }


def warn_of_settings(job: Job, noise: Floats) -> None:
    """Warn of what can be seen before any split runs."""
    for note in attribute_notes(job.estimators, job.data):
        warn(note)
    job.data.warn_if_scales_differ()
    warn_if_noise_drowns(job.data, noise)


def report_facts(job: Job, pieces: Sequence[Piece]) -> dict[str, Any]:
    """Warn, once, of what the splits met; and return what every result's `attrs` hold."""
    data, splits = job.data, job.splits
    sizes = {key: [p.facts[key] for p in pieces] for key in ("n_train", "n_test", "n_twins")}
    unscored = sorted({position for piece in pieces for position in piece.facts["unscored"]})
    # Columns that never vary were reported when the population was made.
    if sometimes := [position for position in unscored if data.columns.varies[position]]:
        warn(
            f"{listed(data.features.at(sometimes))}: constant or empty in some splits' training "
            "rows, and not scored there"
        )
    twin_share = sum(sizes["n_twins"]) / sum(sizes["n_test"])
    if twin_share > _TWIN_SHARE_WORTH_A_WARNING:
        warn(
            f"{twin_share:.0%} of the held-out entities have an identical twin among the training "
            "rows, which flatters methods that look up neighbours; ",
            KEEP_TWINS_TOGETHER,
        )
    for message in dict.fromkeys(m for piece in pieces for m in piece.facts["warnings"]):
        warn(message)
    if splits.are_folds and splits.count == 2:
        warn(TWO_FOLDS)
    tested = np.array(sizes["n_test"])
    return {
        "n_splits": splits.count,
        "folds": splits.count if splits.are_folds else None,
        "design": splits.design,
        "grouped": splits.groups is not None,
        "seed": splits.seed,
        "normalize": data.normalize,
        "covariance": data.estimator,
        "revisions": pieces[0].facts["revisions"],
        **sizes,
        "test_fraction": float(np.mean(tested / (tested + sizes["n_train"]))),
        "unscored_features": data.features.at(unscored),
        "discrete_share": float(data.discrete.sum() / max(1, data.columns.varies.sum())),
    }
