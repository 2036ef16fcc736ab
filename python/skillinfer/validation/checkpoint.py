"""A folder that holds each finished split as a Parquet file, so that a run can resume."""

from __future__ import annotations

import hashlib
import json
import os
import pickle
from pathlib import Path
from typing import Any

import numpy as np

from skillinfer._errors import listed, require
from skillinfer.io import atomic_write
from skillinfer.validation.pieces import Job, Piece

FORMAT_VERSION = 1
_FACTS = b"skillinfer"


class Checkpoint:
    def __init__(self, folder: str | os.PathLike[str], job: Job) -> None:
        self._arrow = require("pyarrow", "parquet")
        self._parquet = require("pyarrow.parquet", "parquet")
        self._folder, self._count = Path(folder).expanduser(), job.splits.count
        if self._folder.exists() and not self._folder.is_dir():
            raise ValueError(f"checkpoint {folder} is a file, not a folder")
        self._folder.mkdir(parents=True, exist_ok=True)
        # A leading underscore makes Parquet readers pass over it.
        manifest, identity = self._folder / "_run.json", _identity(job)
        if manifest.exists():
            self._check(manifest, identity)
        elif any(not path.name.startswith(".") for path in self._folder.iterdir()):
            raise ValueError(f"checkpoint {folder} holds other files: give a new or empty folder")
        else:
            with atomic_write(manifest) as temporary:
                temporary.write_text(
                    json.dumps({"version": FORMAT_VERSION, "run": identity}, indent=1)
                )

    def finished(self) -> dict[int, Piece]:
        return {s: self._read(self._path(s)) for s in range(self._count) if self._path(s).exists()}

    def write(self, split: int, piece: Piece) -> None:
        table = self._arrow.table(piece.columns, metadata={_FACTS: json.dumps(piece.facts)})
        with atomic_write(self._path(split)) as temporary:
            self._parquet.write_table(table, temporary, write_page_checksum=True)

    def _path(self, split: int) -> Path:
        return self._folder / f"split-{split:05d}.parquet"

    def _read(self, path: Path) -> Piece:
        try:
            table = self._parquet.ParquetFile(path, page_checksum_verification=True).read()
            facts = json.loads(table.schema.metadata[_FACTS])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ValueError(f"{path} is damaged; delete it to compute that split again") from error
        return Piece({name: table[name].to_numpy() for name in table.column_names}, facts)

    def _check(self, manifest: Path, identity: dict[str, Any]) -> None:
        try:
            stored = json.loads(manifest.read_bytes())
            is_newer, run = stored["version"] > FORMAT_VERSION, dict(stored.get("run", {}))
        except (ValueError, KeyError, TypeError) as error:
            raise ValueError(f"{manifest} is damaged: give a new folder") from error
        if is_newer:
            raise ValueError(f"checkpoint {self._folder} was written by a newer skillinfer")
        if changed := [key for key in identity if run.get(key) != identity[key]]:
            raise ValueError(
                f"checkpoint {self._folder} belongs to another run, which differs in "
                f"{listed(changed)}: repeat that run's data and settings, or give a new folder"
            )


def _identity(job: Job) -> dict[str, Any]:
    data, splits = job.data, job.splits
    settings = {
        "data": data.values,
        "features": repr(data.features.names).encode(),
        "entities": repr(data.entities.names).encode(),
        "bounds": np.array([data.bounds.lower, data.bounds.upper]),
        "normalize": data.normalize,
        "covariance": data.estimator,
        "n_splits": splits.count,
        "folds": splits.are_folds,
        "seed": splits.seed,
        "groups": splits.groups,
        **job.identity(),
    }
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
