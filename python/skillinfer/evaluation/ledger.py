"""The record of every look at a test set, in memory or in a file."""

from __future__ import annotations

import hashlib
import json
import math
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from skillinfer._present.checklist import Checklist, Finding
from skillinfer._support.locking import locked
from skillinfer._support.versioned import JsonFormat
from skillinfer.evaluation.final import Final

__all__ = ["TestSetSpent"]


_FORMAT = JsonFormat(
    tag="skillinfer ledger 1", version=1, kind="a study's ledger", written_by="Study"
)
# Of ledgers without a file. They are kept apart, since a lock cannot be pickled or copied.
_locks: WeakKeyDictionary[Ledger, threading.Lock] = WeakKeyDictionary()


class TestSetSpent(RuntimeError):
    """The test rows were scored, so more choices would be tuned to them."""

    __test__ = False  # Tells pytest that this is no class of tests.


@dataclass(frozen=True)
class Look:
    """One scoring of the test rows, and what had been done by then."""

    candidate: str
    final: Final
    checklist: Checklist


def fingerprint(*parts: Any) -> str:
    """A hash of the values of tables, arrays and sparse matrices, the same in every process."""
    digest = hashlib.sha256()
    for part in parts:
        if hasattr(part, "tocsr"):
            rows = part.tocsr().sorted_indices()
            digest.update(fingerprint(rows.indptr, rows.indices, rows.data).encode())
            continue
        if not isinstance(part, pd.DataFrame):
            part = np.asarray(part, dtype=object if isinstance(part, list) else None)
            part = pd.DataFrame(part.reshape(len(part), -1))
        digest.update(str(part.shape).encode())
        for _, values in part.items():
            if values.dtype.kind in "biuf":
                floats = values.to_numpy(np.float64, na_value=np.nan)
                digest.update(np.where(np.isnan(floats), np.nan, floats).astype("<f8").tobytes())
            else:
                digest.update(json.dumps([str(value) for value in values]).encode())
    return digest.hexdigest()


class Ledger:
    """With a file, every question reads it anew, so that two studies can share it."""

    def __init__(self, path: str | os.PathLike[str] | None, *, data: str, split: str) -> None:
        self._path = None if path is None else Path(path).expanduser().resolve()
        self._identity = {"data": data, "split": split}
        self.looks: list[Look] = []
        self.retunings = 0
        self.refresh()
        if self._path is not None and not self._path.exists():
            with self.exclusive():
                self._save()

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Up to date, and changed by no other thread or process until the block ends."""
        with locked(self._path) if self._path else _locks.setdefault(self, threading.Lock()):
            self.refresh()
            yield

    def refresh(self) -> None:
        """Take in what other studies have written."""
        if self._path is None or not self._path.exists():
            return
        with _FORMAT.reading(self._path.read_bytes(), self._path) as stored:
            identity = {key: stored[key] for key in self._identity}
            looks = [_read_look(entry) for entry in stored["looks"]]
            retunings = int(stored["retunings"])
        for key, cause in (
            ("data", "belongs to other data: the fingerprint of X and y differs"),
            ("split", "holds other test rows: use the same seed, test_size, groups and task"),
        ):
            if identity[key] != self._identity[key]:
                raise ValueError(f"the ledger {self._path} {cause}")
        known = {look.candidate for look in self.looks}
        self.looks += [look for look in looks if look.candidate not in known]
        self.retunings = max(self.retunings, retunings)

    def permit(self, action: str, *, override: bool) -> str:
        """Refuse an action on a spent test set, or return the caveat that its result carries."""
        self.refresh()
        if not self.looks:
            return ""
        spent_on = self.looks[0].final.name
        if not override:
            raise TestSetSpent(
                f"the test set was spent on {spent_on!r}, so {action} would let it guide a choice. "
                "Get new test rows, or pass override=True and have later results say so"
            )
        return f"The test set was already spent on {spent_on}, so this may be too optimistic."

    def record_retuning(self) -> None:
        """Note that models were compared after a look."""
        with self.exclusive():
            self.retunings += 1
            self._save()

    def record(self, look: Look) -> None:
        """Note a look, before anyone is shown its score, in the `exclusive` block that took it."""
        self.looks.append(look)
        self._save()

    def finding(self) -> Finding:
        """Whether the test set was left alone until the end."""
        if len(self.looks) > 1:
            return False, f"The test set was scored {len(self.looks)} times."
        if self.retunings:
            return False, "Tuning went on after the test set was spent."
        return True, "It was scored once, at the end." if self.looks else "It is still unspent."

    def _save(self) -> None:
        if self._path is None:
            return
        looks = [
            {
                "candidate": look.candidate,
                "final": look.final.to_dict(),
                "checklist": asdict(look.checklist),
            }
            for look in self.looks
        ]
        _FORMAT.write(self._path, {**self._identity, "retunings": self.retunings, "looks": looks})


def _read_look(entry: dict[str, Any]) -> Look:
    figures: dict[str, Any] = {
        key: math.nan if value is None else value for key, value in entry["final"].items()
    }
    findings = {point: (met, reason) for point, (met, reason) in entry["checklist"].items()}
    return Look(entry["candidate"], Final(**figures), Checklist(**findings))
