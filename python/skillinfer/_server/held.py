"""The tables and profiles that the server holds. Past a limit, the least recently used go."""

from __future__ import annotations

import itertools
import threading
import warnings
import weakref
from collections.abc import Hashable, Mapping
from concurrent.futures import CancelledError
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from skillinfer import DataWarning, Population, Profile
from skillinfer._present.messages import Message
from skillinfer._present.watching import current_watcher
from skillinfer._present.words import listed, scales_in
from skillinfer._server.answers import Texts
from skillinfer._server.folders import Folders
from skillinfer._server.labels import Labels, shown

MOST_TABLES = 8
MOST_CELLS = 200_000_000
MOST_PROFILES = 200
_Item = TypeVar("_Item")


def note(*parts: Any) -> None:
    """A warning for the caller of the present call."""
    if (watcher := current_watcher()) is None:
        warnings.warn(DataWarning(*parts), stacklevel=2)
    else:
        watcher.note(Message(*parts))


@dataclass(frozen=True, eq=False)
class HeldTable:
    pop: Population
    #: From the instrument's file.
    costs: Mapping[Hashable, float]

    @cached_property
    def features(self) -> Labels:
        return Labels(self.pop.feature_names, "feature")

    @cached_property
    def entities(self) -> Labels:
        return Labels(self.pop.entity_names, "entity")

    @cached_property
    def attributes(self) -> Labels:
        return Labels(self.pop.attributes.columns, "attribute")

    @cached_property
    def scales(self) -> list[str]:
        return [] if (items := self.pop.instrument) is None else scales_in(*items["scale"].dropna())

    @cached_property
    def answer_labels(self) -> dict[Hashable, tuple[dict[float, str], float, float]]:
        """With the lower and upper bound, for each item that has labels."""
        if (items := self.pop.instrument) is None:
            return {}
        rows = zip(items["labels"], items["lower"], items["upper"], strict=True)
        return {name: row for name, row in zip(self.pop.feature_names, rows, strict=True) if row[0]}

    @cached_property
    def cells(self) -> int:
        """Of the table and its covariance, which for a wide table is no larger than the table."""
        rows, columns = len(self.pop.entity_names), len(self.pop.feature_names)
        return columns * (rows + min(columns, 3 * rows or columns))


@dataclass(frozen=True, eq=False)
class HeldProfile:
    table_name: str
    table: HeldTable
    #: The arguments of `observe` that started it.
    start: Mapping[str, Any]
    #: How often each feature was measured.
    counts: Mapping[Hashable, int]
    original: Profile

    def copy(self) -> Profile:
        """To work on, so that no call changes another's, and no posterior stays in memory."""
        return self.original.copy()


class Held:
    """Calls on several threads share it."""

    def __init__(self, folders: Folders) -> None:
        self.folders, self.texts = folders, Texts()
        self._tables: dict[str, HeldTable] = {}
        self._profiles: dict[str, HeldProfile] = {}
        self._lock, self._numbers = threading.Lock(), itertools.count(1)
        self._turns = weakref.WeakValueDictionary[str, threading.Lock]()

    def add_table(self, title: str, table: HeldTable) -> str:
        """Under a name that is never used again, so that none comes to mean another table."""
        with self._lock:
            _raise_if_cancelled()
            name = f"{shown(title)[:60]}#{next(self._numbers)}"
            tables = self._tables
            tables[name] = table
            while len(tables) > MOST_TABLES or (
                len(tables) > 1 and sum(each.cells for each in tables.values()) > MOST_CELLS
            ):
                del tables[oldest := next(iter(tables))]
                lost = [key for key, each in self._profiles.items() if each.table_name == oldest]
                for key in lost:
                    del self._profiles[key]
                note(
                    f"To make room, the server dropped the table {oldest!r}",
                    f" and its profiles {listed(lost)}." if lost else ".",
                )
        return name

    def table(self, name: str) -> HeldTable:
        with self._lock:
            return _used(self._tables, name, "table", "load_table")

    def profile(self, name: str, argument: str = "profile") -> HeldProfile:
        with self._lock:
            found = _used(self._profiles, name, argument, "observe")
            _used(self._tables, found.table_name, "table", "load_table")
            return found

    def profile_if_any(self, name: str) -> HeldProfile | None:
        return self._profiles.get(name)

    def put_profile(self, name: str, profile: HeldProfile) -> None:
        with self._lock:
            _raise_if_cancelled()
            _used(self._tables, profile.table_name, "table", "load_table")
            self._profiles.pop(name, None)
            self._profiles[name] = profile
            if len(self._profiles) > MOST_PROFILES:
                del self._profiles[oldest := next(iter(self._profiles))]
                note(f"To make room, the server dropped the profile {oldest!r}.")

    def turn(self, name: str) -> threading.Lock:
        """To hold while changing a profile, so that overlapping calls lose no measurement."""
        with self._lock:
            return self._turns.setdefault(name, threading.Lock())


def _used(items: dict[str, _Item], name: str, argument: str, maker: str) -> _Item:
    """It goes to the end, as the most recently used."""
    if name not in items:
        held = listed(reversed(items), 20) or "none"
        raise KeyError(f"{argument}: {name!r} is not held; {maker} makes one. Held now: {held}")
    items[name] = items.pop(name)
    return items[name]


def _raise_if_cancelled() -> None:
    """A call whose answer nobody will see must change nothing."""
    if (watcher := current_watcher()) is not None and watcher.is_cancelled():
        raise CancelledError
