"""The tables that lm-evaluation-harness prints, as the summaries that it would have saved."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import Any

from skillinfer._table.cells import to_number

__all__: list[str] = []


_TABLE = re.compile(r"(?:^[ \t]*\|.*\n?){3,}", re.MULTILINE)
_COLUMNS = {"Version", "Metric", "Value", "Stderr"}
_RUN = re.compile(r"^[\w-]+ \((.*?)\), (?:gen_kwargs|limit): ", re.MULTILINE)
_HEADING = re.compile(r"^#+ +(.*)", re.MULTILINE)


def printed_summaries(page: str) -> list[dict[str, Any]]:
    """One for each run; none if the page has any other table."""
    summaries: list[dict[str, Any]] = []
    end = 0
    for table in _TABLE.finditer(page):
        above, end = page[end : table.start()], table.end()
        header, _, *body = (line.strip().split("|")[1:] for line in table[0].splitlines())
        names = [name.strip() for name in header]
        if not _COLUMNS.issubset(names) or any(len(row) != len(names) for row in body):
            return []
        rows = [dict(zip(names, map(str.strip, row), strict=True)) for row in body]
        if names[0] in ("Task", "Tasks"):
            summaries.append(_summary([row[0] for row in body], rows) | _model(above))
        elif names[0] == "Groups" and summaries:
            summaries[-1]["groups"] |= {_task(row[0]): {} for row in body}
        else:
            return []
    return summaries


def _task(title: str) -> str:
    return title.strip().removeprefix("- ")


def _summary(titles: list[str], rows: list[dict[str, str]]) -> dict[str, Any]:
    results: dict[str, dict[str, float | None]] = {}
    shots, task = {}, ""
    for title, row in zip(titles, rows, strict=True):
        task = _task(title) or task
        if row["Metric"]:
            scores, filter_ = results.setdefault(task, {}), row.get("Filter") or "none"
            if (key := f"{row['Metric']},{filter_}") in scores:
                raise ValueError(f"the printed table has {row['Metric']} of {task!r} twice")
            scores[key] = to_number(row["Value"], ".")
            scores[f"{row['Metric']}_stderr,{filter_}"] = to_number(row["Stderr"], ".")
        if row.get("n-shot", "").isdecimal():
            shots[task] = int(row["n-shot"])
    # A group's tasks follow it, behind a dash that stands further right.
    depths = [(_task(t), t.index("-") if t.strip()[0] == "-" else -1) for t in titles if t.strip()]
    groups: dict[str, Any] = {name: {} for (name, at), (_, to) in pairwise(depths) if to > at}
    return {"results": results, "versions": results, "n-shot": shots, "groups": groups}


def _model(above: str) -> dict[str, Any]:
    """By the run's own line, whose arguments may be printed as a dict, or else by a heading."""
    arguments = re.sub(r"[{}']", "", "".join(_RUN.findall(above)[-1:]).replace("': ", "="))
    return {
        "config": {"model_args": arguments},
        "model_name": "".join(_HEADING.findall(above)[-1:]),
    }
