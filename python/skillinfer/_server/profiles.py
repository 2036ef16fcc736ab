"""The tools `observe`, `predict` and `suggest`."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import Field

from skillinfer import OptionError, Profile, io, methods
from skillinfer._present.messages import cause_of
from skillinfer._present.words import listed, no_answer_codes
from skillinfer._server.answers import Answer, Limit, Offset, Page, Row, page
from skillinfer._server.held import Held, HeldProfile, HeldTable, note
from skillinfer._server.labels import Labels, argument

_MOST_MEASUREMENTS = 20_000
_MOST_SUGGESTED = 500
METHODS = "kalman, adaptive, informed, knn, prior, diagonal, block-diagonal, pmf or gmm-kalman"

ProfileName = Annotated[str, Field(description="A name that was given to observe.")]
Level = Annotated[float, Field(gt=0, lt=1, description="Of the intervals.")]
Label = str | int
Noise = float | Literal["stderr"] | dict[str, float] | None
Targets = Annotated[
    dict[str, dict[str, float]] | None,
    Field(description='Weighted means of features, by name: {"verbal": {"a": 2, "b": 1}}.'),
]
ScaleNames = Annotated[
    Literal[True] | list[str] | None,
    Field(description="Some of the instrument's scales, or true for all, each a mean of items."),
]


class OfProfile(Answer):
    profile: str
    table: str
    method: str
    n_observed: int
    outside: bool = Field(description="Whether the values lie outside what the table knows.")


class Observed(OfProfile):
    novelty: float | None = Field(description="Above 1, the entity is outside.")
    observed: list[Row] = Field(description="All its values so far, with repeats averaged.")


class ProfilePage(Page, OfProfile):
    pass


def observe(
    held: Held,
    profile: Annotated[
        str, Field(min_length=1, max_length=100, description="Your name for the new entity.")
    ],
    values: Annotated[
        dict[str, float | str] | None,
        Field(description="By feature: a number in the table's units, or an item's answer label."),
    ] = None,
    *,
    table: Annotated[str | None, Field(description="To start: the name from load_table.")] = None,
    method: Annotated[
        str | None, Field(description=f"To start: {METHODS}. By default kalman.")
    ] = None,
    noise: Annotated[
        Noise,
        Field(
            description="To start: a measurement's standard deviation in the table's units, for "
            "all or by feature; by default 5% of the feature's. \"stderr\" takes the table's "
            "standard errors. Self-ratings need much more than the default."
        ),
    ] = None,
    prior_entity: Annotated[
        Label | None, Field(description="To start: begin from this known entity, not the mean.")
    ] = None,
    name: Annotated[
        str | None, Field(description="To start, for informed: the entity's real name.")
    ] = None,
    attributes: Annotated[
        dict[str, str | float] | None,
        Field(description="To start, for informed: its values of the table's attributes."),
    ] = None,
    forget: Annotated[
        list[Label] | None, Field(description="Features whose earlier measurements to drop first.")
    ] = None,
    restart: Annotated[bool, Field(description="Drop all of the profile and start anew.")] = False,
) -> Observed:
    """Record measurements of a new entity in a profile, which the first call starts.

    Later calls add to it. A second value of a feature is averaged with the first; to correct one,
    name the feature in `forget` too. A call that fails changes nothing. The first use of a method
    fits it, which may take a while.
    """
    start = {
        "table": table,
        "method": method,
        "noise": noise,
        "prior_entity": prior_entity,
        "name": name,
        "attributes": attributes,
    }
    with held.turn(profile):
        before = None if restart else held.profile_if_any(profile)
        if before is None:
            before = _started(held, profile, start | {"method": method or "kalman"})
        elif changed := [key for key, new in start.items() if new not in (None, before.start[key])]:
            old = before.start[changed[0]]
            raise ValueError(
                f"{changed[0]}: the profile {profile!r} was started with "
                f"{'the default' if old is None else repr(old)}; use another name, or pass "
                "restart=true"
            )
        after, features = before.copy(), before.table.features
        counts = dict(before.counts)
        for feature in features.all(forget or (), "forget"):
            after.forget(feature)
            counts.pop(feature, None)
        given = features.keyed(values or {}, "values")
        with argument("values"):
            numbers = _numbers(before.table, given)
            if repeated := [feature for feature in numbers if feature in counts]:
                note(
                    f"The new and the earlier values of {listed(repeated)} are averaged. To "
                    "replace a value, name its feature in forget too."
                )
            counts |= {feature: counts.get(feature, 0) + 1 for feature in numbers}
            if sum(counts.values()) > _MOST_MEASUREMENTS:
                raise ValueError(f"a profile holds up to {_MOST_MEASUREMENTS:,} measurements")
            after.observe_many(numbers)
        now = replace(before, original=after, counts=counts)
        answer = Observed(
            **facts_of(profile, now, warns=False),
            novelty=after.novelty,
            observed=[{"feature": key, "value": value} for key, value in after.observed.items()],
        )
        held.put_profile(profile, now)
    return answer


def _started(held: Held, profile: str, start: dict[str, Any]) -> HeldProfile:
    if start["table"] is None:
        raise ValueError(f"table: it is needed to start the profile {profile!r}")
    table, prior, method = held.table(start["table"]), start["prior_entity"], start["method"]
    attributes = table.attributes.keyed(start["attributes"] or {}, "attributes")
    if method == "informed" and attributes:
        saved = table.pop.methods.get(method)
        if saved is None or not set(attributes) <= set(saved.attributes):
            method = methods.Informed(attributes=list(attributes))
    original = table.pop.profile(
        prior_entity=None if prior is None else table.entities.one(prior, "prior_entity"),
        noise=noise_of(table, start["noise"], "noise"),
        method=method,
        name=start["name"],
        attributes=attributes or None,
    )
    return HeldProfile(start["table"], table, start, {}, original)


def _numbers(table: HeldTable, given: Mapping[Hashable, float | str]) -> dict[Hashable, float]:
    """Without those that the instrument calls codes for no answer."""
    numbers, codes = {}, []
    for feature, value in given.items():
        labels, lower, upper = table.answer_labels.get(feature, ({}, 0, 0))
        if isinstance(value, str):
            value = io.parse_number(value, name=f"the value of {feature!r}", labels=labels)
        if value in no_answer_codes(labels, lower, upper):
            codes.append(feature)
        else:
            numbers[feature] = value
    if codes:
        note(f"Nothing is recorded for {listed(codes)}: the instrument calls that no answer.")
    return numbers


def noise_of(table: HeldTable, noise: Noise, name: str) -> Any:
    return table.features.keyed(noise, name) if isinstance(noise, dict) else noise


def facts_of(name: str, held: HeldProfile, *, warns: bool = True) -> dict[str, Any]:
    """The fields of `OfProfile`."""
    if warns:
        note_if_outside(name, held.original)
    return {
        "profile": name,
        "table": held.table_name,
        "method": held.start["method"],
        "n_observed": len(held.counts),
        "outside": bool(held.original.outside),
    }


def note_if_outside(name: str, profile: Profile) -> None:
    """The library warns once, on observing, and every later answer rests on the same values."""
    if profile.outside:
        note(
            f"{name!r} lies outside what the table knows ({profile.outside_reason}), so its "
            "estimates and intervals may be far off."
        )


def predict(
    held: Held,
    profile: ProfileName,
    features: Annotated[list[Label] | None, Field(description="By default all.")] = None,
    *,
    targets: Targets = None,
    scales: ScaleNames = None,
    order: Annotated[
        Literal["table", "highest", "lowest", "most_uncertain"],
        Field(description="By mean or by std, which suits features that share a unit."),
    ] = "table",
    level: Level = 0.95,
    offset: Offset = 0,
    limit: Limit = 30,
) -> ProfilePage:
    """Estimate a profile's features, or weighted means of them, or scale scores.

    Each row has the mean, its std and the interval ci_lower to ci_upper, in the table's units, and
    a feature's row says whether it was observed. Report the interval and its level with the mean.
    """
    found = held.profile(profile)
    goals = _goals(found.table, features, targets, scales)
    if goals is None or isinstance(goals, list):
        frame = _every_feature(found.copy(), level)
        if goals is not None:
            places = {feature: i for i, feature in enumerate(frame["feature"])}
            frame = frame.iloc[[places[feature] for feature in goals]]
        frame = frame.assign(observed=[feature in found.counts for feature in frame["feature"]])
    else:
        frame = found.copy().predict(level=level, targets=goals)
    if order != "table":
        column = "std" if order == "most_uncertain" else "mean"
        frame = frame.sort_values(column, ascending=order == "lowest", kind="stable")
    return ProfilePage(**facts_of(profile, found), **page(frame, offset, limit))


def _every_feature(profile: Profile, level: float) -> pd.DataFrame:
    try:
        return profile.predict(level=level)
    except OptionError as error:
        if "method" not in error.options:
            raise
        note(cause_of(error))  # that it has no intervals
    means = profile.mean()
    columns = {"feature": list(means.index), "mean": means.to_numpy()}
    return pd.DataFrame(columns | dict.fromkeys(("std", "ci_lower", "ci_upper")))


def _goals(
    table: HeldTable, features: list[Label] | None, targets: Targets, scales: ScaleNames
) -> Any:
    """What the library takes as `targets`."""
    if sum(map(bool, (features, targets, scales))) > 1:
        raise ValueError("give only one of features, targets and scales")
    if targets:
        return {name: table.features.keyed(weights, "targets") for name, weights in targets.items()}
    if isinstance(scales, list) and scales:
        return table.pop.scales(map(str, Labels(table.scales, "scale").all(scales, "scales")))
    if scales:
        return table.pop.scales()
    return table.features.all(features, "features") if features else None


def suggest(
    held: Held,
    profile: ProfileName,
    k: Annotated[
        int | None,
        Field(ge=1, le=_MOST_SUGGESTED, description="How many; by default 1, or all in budget."),
    ] = None,
    *,
    features: Annotated[
        list[Label] | None, Field(description="Those to become certain of; by default all.")
    ] = None,
    targets: Targets = None,
    scales: ScaleNames = None,
    candidates: Annotated[
        list[Label] | None, Field(description="The features that can be measured; by default all.")
    ] = None,
    required: Annotated[list[Label] | None, Field(description="The plan must hold these.")] = None,
    budget: Annotated[float | None, Field(description="What is left to spend.")] = None,
    costs: Annotated[
        dict[str, float] | None, Field(description="By feature, over those of the instrument.")
    ] = None,
    min_support: Annotated[
        int | None, Field(description="Pass over features that fewer entities have.")
    ] = None,
    offset: Offset = 0,
    limit: Limit = 30,
) -> ProfilePage:
    """Say which features to measure next, the most informative first.

    uncertainty_left is the share of the present variance that the model expects to be left after
    each step. To plan before anything is measured, start a profile with observe and no values.
    """
    found = held.profile(profile)
    table, find = found.table, found.table.features
    prices = {**table.costs, **find.keyed(costs or {}, "costs")}
    plan = found.copy().suggest(
        k,
        budget=budget,
        costs=prices or None,
        candidates=None if candidates is None else find.all(candidates, "candidates"),
        required=find.all(required or (), "required") or None,
        min_support=min_support,
        targets=_goals(table, features, targets, scales),
    )
    if plan.unpriced:
        note(f"Passed over for want of a cost: {listed(plan.unpriced)}.")
    if not plan.features:
        note("No candidate is left that is worth measuring.")
    steps = plan.table.dropna(axis="columns", how="all")
    return ProfilePage(**facts_of(profile, found), **page(steps, offset, limit))
