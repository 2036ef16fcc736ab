"""Results as JSON of a bounded size, which says what was cut and how to get it."""

from __future__ import annotations

import json
import threading
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self

import pandas as pd
from pydantic import BaseModel, Field

from skillinfer._present.plain import json_ready
from skillinfer._server.labels import LONGEST_LABEL, printable, shortened, text_id

#: Of an answer's JSON in UTF-8.
MOST_BYTES = 32_000
MOST_ROWS = 200
_LONGEST_TEXT = 1500
_BYTES_OF_WARNINGS = 10_000
_BYTES_OF_CUTS = 2000
_MOST_CHARACTERS_KEPT = 20_000_000
_MOST_TEXTS_KEPT = 10_000
_LABEL_KEYS = ("feature", "entity", "match", "target", "name", "profile")

Row = dict[str, Any]
Offset = Annotated[int, Field(ge=0, description="How many rows to skip.")]
Limit = Annotated[int, Field(ge=1, le=MOST_ROWS, description="The most rows to return.")]


class Answer(BaseModel):
    warnings: list[str] = Field(default=[], description="Pass these on to the user.")
    cut: list[str] = Field(default=[], description="What did not fit, and how to get it.")

    def with_warnings(self, texts: Iterable[str]) -> Self:
        """Not through the constructor, which would make plain text of the options they name."""
        self.warnings = [*self.warnings, *texts]
        return self


class Page(Answer):
    total: int = Field(description="How many rows there are in all.")
    offset: int = Field(description="How many of them come before these.")
    rows: list[Row]


def rows_of(frame: pd.DataFrame) -> list[Row]:
    return [{str(name): cell for name, cell in row.items()} for row in frame.to_dict("records")]


def page(frame: pd.DataFrame, offset: int, limit: int) -> dict[str, Any]:
    """The fields of a `Page`."""
    rows = rows_of(frame.iloc[min(offset, len(frame)) :].head(limit))
    return {"total": len(frame), "offset": offset, "rows": rows}


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def _size(value: object) -> int:
    return len(as_json(value).encode())


class Texts:
    """The latest texts that were cut, by id, for `read_more`."""

    def __init__(self) -> None:
        self._kept: dict[str, str] = {}
        self._characters, self._lock = 0, threading.Lock()

    def keep(self, text: str) -> str:
        key = text_id(text)
        if len(text := printable(text)) > _MOST_CHARACTERS_KEPT // 2:
            text = text[: _MOST_CHARACTERS_KEPT // 2] + "… (the server keeps no more of it)"
        with self._lock:
            self._characters += len(text) - len(self._kept.pop(key, ""))
            self._kept[key] = text
            while self._characters > _MOST_CHARACTERS_KEPT or len(self._kept) > _MOST_TEXTS_KEPT:
                self._characters -= len(self._kept.pop(next(iter(self._kept))))
        return key

    def __getitem__(self, key: str) -> str:
        if (text := self._kept.get(key)) is None:
            raise KeyError(f"id: no text is kept as {key!r}; repeat the call that gave it")
        return text

    def shortened(self, text: str, most: int = _LONGEST_TEXT) -> str:
        if len(printable(text)) > most:
            self.keep(text)
        return shortened(text, most)


def bounded(answer: Answer, texts: Texts) -> dict[str, Any]:
    """Its fields as plain values. Warnings are served first, and then the smallest fields."""
    has_cut_text = False

    def plain(value: Any, key: str = "") -> Any:
        nonlocal has_cut_text
        if key in _LABEL_KEYS and value is not None and value == value:
            value = str(value)
        if isinstance(value, Mapping):
            return {plain(k, "name"): plain(item, k) for k, item in value.items()}
        if isinstance(value, list | tuple):
            return [plain(item) for item in value]
        if not isinstance(value := json_ready(value), str):
            return value
        most = LONGEST_LABEL if key in _LABEL_KEYS else _LONGEST_TEXT
        has_cut_text |= len(value) > most
        return texts.shortened(value, most)

    def fitted(name: str, room: int) -> Any:
        whole = fields[name]
        if not isinstance(whole, list | dict) or _size(whole) <= room:
            return whole
        items, count = list(whole.items() if isinstance(whole, dict) else whole), 0
        while count < len(items) and (room := room - _size(items[count]) - 1) > 0:
            count += 1
        if name != "rows" or not isinstance(answer, Page) or not count:
            rest = texts.keep(as_json(type(whole)(items[count:])))
            cut.append(
                f"{name} has the first {count:,} of {len(items):,}; "
                f'read_more(id="{rest}") has the others.'
            )
        return type(whole)(items[:count])

    # An excerpt is what `read_more` has cut to size already.
    fields = {name: v if name == "excerpt" else plain(v) for name, v in answer if name != "cut"}
    cut, room = list(answer.cut), MOST_BYTES - _BYTES_OF_CUTS
    for name in sorted(fields, key=lambda name: (name != "warnings", _size(fields[name]))):
        fields[name] = fitted(name, _BYTES_OF_WARNINGS if name == "warnings" else room)
        room -= _size({name: fields[name]})
    if isinstance(answer, Page):
        # If not even one row fits, `read_more` has them.
        end = answer.offset + (len(fields["rows"]) or len(answer.rows))
        if end < answer.total:
            cut.append(f"{answer.total - end:,} more rows follow: call again with offset={end}.")
    if has_cut_text:
        cut.append(
            "A text that ends in …[more:ID] was cut; read_more(id=ID) has it whole. "
            "A label that was cut can be passed as it is shown."
        )
    return fields | {"cut": cut}
