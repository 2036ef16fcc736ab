"""The tools `match` and `rank`."""

from __future__ import annotations

from typing import Annotated

from pydantic import Field

from skillinfer import rank_agents
from skillinfer._present.words import listed
from skillinfer._server.answers import Limit, Offset, Page, page
from skillinfer._server.held import MOST_PROFILES, Held
from skillinfer._server.profiles import (
    Label,
    Level,
    ProfileName,
    ProfilePage,
    facts_of,
    note_if_outside,
)


def match(
    held: Held,
    profile: ProfileName,
    required: Annotated[
        Label | dict[str, float] | None,
        Field(description="A known entity, or the values that are needed, by feature."),
    ] = None,
    *,
    among: Annotated[
        list[Label] | None, Field(description="Without required: the only entities to consider.")
    ] = None,
    lower_is_better: Annotated[
        list[Label] | None, Field(description="With required: features such as an error rate.")
    ] = None,
    level: Level = 0.95,
    offset: Offset = 0,
    limit: Limit = 10,
) -> ProfilePage:
    """Find the known entities nearest to a profile, or its shortfalls against a required one.

    Without `required` ("which jobs suit this person?"), each row is a known entity, with its
    distance, an interval of that, and p_nearest, its chance of being the nearest were every
    feature measured, which is often small even for a sensible match, and tends to be too high
    above 0.2. `far` marks one that is no real match.

    With `required` ("what do they lack for this job?"), each row is a feature, the widest gap
    first. A positive gap falls short, and p_meets is the chance of meeting the required value.
    """
    found = held.profile(profile)
    table, facts = found.table, facts_of(profile, found)
    if required is None:
        if lower_is_better:
            raise ValueError("lower_is_better is for shortfalls: give required too")
        if not table.pop.entity_names:
            raise ValueError(f"{found.table_name!r} has no entities: give required, with values")
        some = None if among is None else table.entities.all(among, "among")
        total = len(set(table.pop.entity_names if some is None else some))
        nearest = found.copy().nearest(max(1, min(offset + limit, total)), among=some, level=level)
        fields = page(nearest, offset, limit)
        if len(nearest) == offset + limit:
            fields["total"] = total
        return ProfilePage(**facts, **fields)
    if among is not None:
        raise ValueError("give required or among, not both")
    frame = found.copy().shortfalls(
        table.features.keyed(required, "required")
        if isinstance(required, dict)
        else table.entities.one(required, "required"),
        lower_is_better=table.features.all(lower_is_better or (), "lower_is_better") or None,
        level=level,
    )
    return ProfilePage(**facts, **page(frame, offset, limit))


def rank(
    held: Held,
    profiles: Annotated[
        list[str],
        Field(min_length=1, max_length=MOST_PROFILES, description="Profiles of one table."),
    ],
    weights: Annotated[
        dict[str, float], Field(description="By feature. They are divided by their absolute sum.")
    ],
    *,
    threshold: Annotated[
        float | None, Field(description="Also give each one's chance of a score above this.")
    ] = None,
    level: Level = 0.95,
    offset: Offset = 0,
    limit: Limit = 30,
) -> Page:
    """Rank profiles for a task by a weighted mean of their features, the best first.

    Each row has the score with its interval, and p_best, the chance of truly being the best. More
    is always better here, and values are averaged in their own units, even with normalize, so
    weights must make up for unlike ones; to find what a profile resembles, use match.
    """
    found = {name: held.profile(name, "profiles") for name in profiles}
    if len(tables := list(dict.fromkeys(each.table_name for each in found.values()))) > 1:
        raise ValueError(f"profiles: they must be of one table, but are of {listed(tables)}")
    for name, each in found.items():
        note_if_outside(name, each.original)
    frame = rank_agents(
        found[profiles[0]].table.features.keyed(weights, "weights"),
        {name: each.copy() for name, each in found.items()},
        threshold,
        level=level,
    ).rename(columns={"agent": "profile"})
    frame["outside"] = [found[name].original.outside for name in frame["profile"]]
    return Page(**page(frame, offset, limit))
