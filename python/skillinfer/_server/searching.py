"""The tools `search` and `read_more`."""

from __future__ import annotations

import difflib
from collections.abc import Hashable, Iterable
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import Field

from skillinfer import Population
from skillinfer._server.answers import Answer, Limit, Offset, Page, rows_of
from skillinfer._server.held import Held, note

# JSON takes up to six bytes for one.
_CHARACTERS_AT_ONCE = 4500

TableName = Annotated[str, Field(description="The name that load_table gave.")]


class More(Answer):
    excerpt: str
    total: int = Field(description="The characters of the whole text.")


def search(
    held: Held,
    table: TableName,
    query: Annotated[
        str, Field(max_length=500, description="Words that must all occur. Empty lists all.")
    ] = "",
    *,
    kind: Annotated[
        Literal["features", "entities"], Field(description="What to look for.")
    ] = "features",
    offset: Offset = 0,
    limit: Limit = 20,
) -> Page:
    """Find features by name, wording or scale, or known entities by name or attribute.

    A feature comes with its range in the table (min, max), its bounds (lower, upper), its support
    (how many entities have it) and any answer labels. Matches in the name come first.
    """
    pop = held.table(table).pop
    names = pop.feature_names if kind == "features" else pop.entity_names
    about = _wording(pop) if kind == "features" else pop.attributes
    titles, words = [str(name).casefold() for name in names], query.casefold().split()
    found = [i for i, title in enumerate(titles) if all(word in title for word in words)]
    found.sort(key=lambda i: titles[i] != query.casefold())
    if words and not about.empty:
        in_title = set(found)
        for i, cells in enumerate(about.itertuples(index=False, name=None)):
            text = " ".join([titles[i], *(str(c).casefold() for c in cells if pd.notna(c))])
            found += [i] if i not in in_title and all(word in text for word in words) else []
    if not found and words:
        places = {title: i for i, title in enumerate(titles)}
        found = [places[t] for t in difflib.get_close_matches(query.casefold(), places, n=5)]
        other = " To look among the entities, pass kind='entities'." * (kind == "features")
        note(
            f"Nothing holds all of {query!r}.", " These are spelt most alike." * bool(found), other
        )
    some = found[offset : offset + limit]
    if kind == "features":
        rows = rows_of(feature_rows(pop, some))
    else:
        rows = [{"entity": names[i], "attributes": about.iloc[i].to_dict()} for i in some]
    return Page(total=len(found), offset=offset, rows=rows)


def feature_rows(pop: Population, positions: Iterable[int]) -> pd.DataFrame:
    """What one must know of these features to give a value."""
    at, every, levels = list(positions), pop.feature_names, pop.levels
    names, cells = [every[i] for i in at], pop.matrix.iloc[:, at]
    columns: dict[Hashable, Any] = {
        "feature": names,
        "support": pop.support.iloc[at].tolist(),
        "mean": cells.mean().tolist() if len(cells) else pop.population_mean[at].tolist(),
        "std": (cells.std() if len(cells) else pop.profile().std().iloc[at]).tolist(),
        "min": cells.min().tolist(),
        "max": cells.max().tolist(),
        **pop.bounds.iloc[at].to_dict("list"),
        **({"levels": [levels.get(name) for name in names]} if levels else {}),
        **_wording(pop).iloc[at].to_dict("list"),
    }
    if (items := pop.instrument) is not None:
        columns |= items.iloc[at][["labels", "reversed"]].to_dict("list")
    return pd.DataFrame(columns, dtype=object)


def _wording(pop: Population) -> pd.DataFrame:
    """Each feature's description and scale, where the table has any."""
    names, columns = pop.feature_names, {}
    if (descriptions := pop.descriptions) is not None:
        columns["description"] = list(map(descriptions.to_dict().get, names))
    if (items := pop.instrument) is not None:
        columns["scale"] = items["scale"].tolist()
    return pd.DataFrame(columns, pd.RangeIndex(len(names)), dtype=object)


def read_more(
    held: Held,
    id: Annotated[str, Field(description="From `cut`, or from a text's ending …[more:ID].")],
    offset: Annotated[int, Field(ge=0, description="How many characters to skip.")] = 0,
) -> More:
    """Read a long text or list that was cut from an earlier answer."""
    text = held.texts[id]
    end = offset + _CHARACTERS_AT_ONCE
    cut = [f"More follows: call again with offset={end}."] if end < len(text) else []
    return More(excerpt=text[offset:end], total=len(text), cut=cut)
