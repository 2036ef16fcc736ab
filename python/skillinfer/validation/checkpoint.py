"""A folder that holds each finished split as a Parquet file, so that a run can resume."""

from __future__ import annotations

import hashlib
import json
import os
import pickle
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from skillinfer._present.extras import require
from skillinfer._present.words import counted, joined, listed
from skillinfer._support.atomic import atomic_write
from skillinfer._support.errors import warn
from skillinfer._support.json_text import load_json
from skillinfer._support.locking import locked
from skillinfer._support.versioned import JsonFormat, package_version
from skillinfer.methods.reading import attributes_seen, scales_of
from skillinfer.validation.pieces import Job, Piece, revised_methods

__all__: list[str] = []


_FACTS = b"skillinfer"
_MANIFEST = JsonFormat(
    tag=None,
    version=1,
    kind="a checkpoint's manifest",
    written_by="an evaluation",
    advice="give a new folder",
)


class Checkpoint:
    """No split's file is ever replaced: other revisions than the first go into subfolders."""

    def __init__(self, folder: str | os.PathLike[str], job: Job) -> None:
        self._arrow = require("pyarrow", "parquet")
        self._parquet = require("pyarrow.parquet", "parquet")
        self._folder, self._job = Path(folder).expanduser(), job
        if self._folder.exists() and not self._folder.is_dir():
            raise ValueError(f"checkpoint {folder} is a file, not a folder")
        self._folder.mkdir(parents=True, exist_ok=True)
        # A leading underscore makes Parquet readers pass over it.
        manifest, identity = self._folder / "_run.json", _identity(job)
        if not manifest.exists():
            self._begin(manifest, identity)
        with _MANIFEST.reading(manifest.read_bytes(), manifest) as stored:
            # A run that recorded no attributes is from when no method could read them.
            run = {"attributes": identity.get("attributes")} | stored["run"]
            changed = [key for key in identity if run.get(key) != identity[key]]
            self._first_revisions = self._revisions_in(stored)
            self._run = _digest(json.dumps(stored["run"], sort_keys=True).encode())
            # Version 0.1 named no writer, and did not mark a split's file as its own.
            self._allows_unmarked = "writer" not in stored
        if changed:
            raise ValueError(
                f"checkpoint {self._folder} belongs to another run, which differs in "
                f"{listed(changed)}: repeat that run's data and settings, or give a new folder"
            )

    def _begin(self, manifest: Path, identity: dict[str, Any]) -> None:
        """Of several runs that start at once, the first gets the folder."""
        # Listed first: another run's files come only after its manifest.
        holds_files = any(not path.name.startswith(".") for path in self._folder.iterdir())
        if holds_files and not manifest.exists():
            raise ValueError(
                f"checkpoint {self._folder} holds other files: give a new or empty folder"
            )
        with locked(manifest):
            if not manifest.exists():
                _MANIFEST.write(manifest, {"revisions": self._job.revisions, "run": identity})

    def resume(self) -> tuple[dict[int, Piece], dict[int, Piece]]:
        """The pieces that can stand together, and those of other revisions that can be updated."""
        job, runs = self._job, defaultdict[tuple[int, ...], dict[int, Piece]](dict)
        for folder in (self._folder, *sorted(self._folder.glob("_revisions-*"))):
            unmarked: dict[str, int] = {}
            for split in range(job.splits.count):
                if (path := _path(folder, split)).exists():
                    piece = self._read(path)
                    self._check(piece, split, path, unmarked)
                    runs[tuple(piece.facts["revisions"].values())][split] = piece
        current = runs.pop(tuple(job.revisions.values()), {})
        others = [runs[revisions] for revisions in sorted(runs, reverse=True)]
        for pieces in (current, *others):
            if len(pieces) == job.splits.count:
                return pieces, {}
        outdated = {s: piece for run in others for s, piece in run.items() if s not in current}
        if outdated:
            warn(
                f"The checkpoint {self._folder} was begun with another revision of "
                f"{joined(revised_methods(job, outdated.values()))}, which is computed again on "
                f"{counted(len(outdated), 'split')}. The earlier files stay as they are."
            )
        return current, outdated

    def write(self, split: int, piece: Piece) -> None:
        path, revisions = _path(self._folder, split), self._job.revisions
        if revisions != self._first_revisions or path.exists():
            name = "-".join(f"{method}-{revision}" for method, revision in revisions.items())
            path = _path(self._folder / f"_revisions-{name}", split)
            path.parent.mkdir(exist_ok=True)
        marks = {"run": self._run, "split": split, "writer": package_version()}
        facts = json.dumps(piece.facts | marks)
        with atomic_write(path) as temporary:
            table = self._arrow.table(piece.columns, metadata={_FACTS: facts})
            self._parquet.write_table(table, temporary, write_page_checksum=True)

    def _read(self, path: Path) -> Piece:
        try:
            with self._parquet.ParquetFile(path, page_checksum_verification=True) as file:
                table = file.read()
            facts = load_json(table.schema.metadata[_FACTS], path)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ValueError(f"{path} is damaged; delete it to compute that split again") from error
        columns = {name: table[name].to_numpy() for name in table.column_names}
        return Piece(columns, facts | {"revisions": self._revisions_in(facts)})

    def _check(self, piece: Piece, split: int, path: Path, unmarked: dict[str, int]) -> None:
        """Refuse a file that is out of place. `unmarked` collects a folder's splits by content."""
        if "split" in piece.facts or not self._allows_unmarked:
            is_own = (piece.facts.get("run"), piece.facts.get("split")) == (self._run, split)
        else:
            test = self._job.splits.split(split)[1]
            is_own = piece.facts.get("n_test") == len(test) and bool(
                np.isin(piece.columns.get("entity", test), test).all()
            )
            twin = unmarked.setdefault(_digest(path.read_bytes()), split)
            if (
                is_own
                and twin != split
                and not np.array_equal(self._job.splits.split(twin)[1], test)
            ):
                raise ValueError(
                    f"{path} and {_path(path.parent, twin).name} are copies of one file; "
                    "delete both to compute those splits again"
                )
        if not is_own:
            raise ValueError(
                f"{path} belongs to another split or another run; "
                "delete it to compute that split again"
            )

    def _revisions_in(self, stored: dict[str, Any]) -> dict[str, int]:
        return {name: stored.get("revisions", {}).get(name, 1) for name in self._job.revisions}


def _path(folder: Path, split: int) -> Path:
    return folder / f"split-{split:05d}.parquet"


def _identity(job: Job) -> dict[str, Any]:
    data, splits = job.data, job.splits
    settings = {
        "data": data.values,
        "features": repr(data.features.names).encode(),
        "entities": repr(data.entities.names).encode(),
        "bounds": np.array([data.bounds.lower, data.bounds.upper]),
        "levels": [each.tolist() for each in data.bounds.levels] or None,
        "normalize": data.normalize,
        "covariance": data.estimator,
        "n_splits": splits.count,
        "folds": splits.are_folds,
        "seed": splits.seed,
        "groups": splits.groups,
        "order_by or test": splits.blocks,
        **job.identity(),
    }
    if (seen := attributes_seen(job.estimators, data)) is not None:
        columns = [
            (name, column.dtype == "category", column.tolist()) for name, column in seen.items()
        ]
        settings["attributes"] = repr(columns).encode()
    if any(method.reads_features for method in job.estimators):
        settings["the features' scales"] = scales_of(data)
    plain: dict[str, Any] = json.loads(json.dumps(settings, default=_digest))
    return plain


def _digest(value: Any) -> str:
    """Stands for what JSON cannot hold: an array, or a user's method with its settings."""
    content: bytes | memoryview
    if isinstance(value, np.ndarray):
        content = np.ascontiguousarray(value).data
    elif isinstance(value, bytes):
        content = value
    else:
        try:
            content = pickle.dumps(value, protocol=4)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise ValueError(
                f"a checkpoint must recognise {value!r} later, so define it at the top of a module"
            ) from error
    return hashlib.sha256(content).hexdigest()
