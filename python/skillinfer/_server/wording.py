"""The library's messages, with the tools' arguments in place of the options that they name."""

from __future__ import annotations

import ast
import json
from collections.abc import Collection, Mapping
from typing import Any

from skillinfer._present.messages import Message, Option

_IRREGULAR = {Option("groups", "validation.twins(pop)['group']"): Option("group_twins", "True")}


def with_arguments(text: str, tool: str, arguments: Mapping[str, Collection[str]]) -> str:
    """`arguments` has each tool's. One that only another tool takes is said to be that tool's."""

    def spell(option: Option) -> str:
        option = _IRREGULAR.get(option, option)
        owner = next((t for t in (tool, *arguments) if option.name in arguments[t]), None)
        if owner is None:
            return str(option)
        spelt = str(Option(option.name, option.value and _as_sent(option.value)))
        return spelt if owner == tool else f"{owner}'s {spelt}"

    return Message(text).spelt(spell)


def _as_sent(value: str) -> str:
    try:
        return json.dumps(_with_text_keys(ast.literal_eval(value)), ensure_ascii=False)
    except (SyntaxError, TypeError, ValueError):  # a placeholder
        return value


def _with_text_keys(value: Any) -> Any:
    """In Python, a tuple of columns may share one entry."""
    if isinstance(value, list):
        return [_with_text_keys(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: item
        for keys, item in value.items()
        for key in (keys if isinstance(keys, tuple) else [keys])
    }
