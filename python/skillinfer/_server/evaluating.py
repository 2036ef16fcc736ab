"""The tool `evaluate`."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import Field

from skillinfer import validation
from skillinfer._server.answers import Answer, Row
from skillinfer._server.held import Held
from skillinfer._server.profiles import METHODS, Label, noise_of
from skillinfer._server.searching import TableName
from skillinfer.methods import Informed

_MOST_SPLITS = 1000


class Evaluated(Answer):
    verdict: list[str] = Field(description="The conclusion, to be passed on as it is.")
    leader: str = Field(description="The method with the best mean, which may be within noise.")
    procedure: list[str] = Field(description="What was done, and the units of the scores.")
    summary: list[Row] = Field(description="Each method's scores over the splits.")
    comparisons: list[Row] = Field(description="The gaps between methods, with intervals.")
    extremes: list[Row] = Field(description="Coverage on the strongest and the weakest fifth.")
    verdict_without_ruling_cells: str | None


def evaluate(
    held: Held,
    table: TableName,
    *,
    methods: Annotated[
        list[str] | None,
        Field(description=f"Each {METHODS}. By default adaptive, kalman and knn; always prior."),
    ] = None,
    use: Annotated[
        list[str] | None, Field(description="Attributes for informed, if it is among the methods.")
    ] = None,
    frac_observed: Annotated[
        float | None,
        Field(description="The share of its features that an entity reveals; by default 0.3."),
    ] = None,
    observe: Annotated[
        list[Label] | None, Field(description="The features that it reveals, in place of a share.")
    ] = None,
    obs_noise: Annotated[
        float | dict[str, float] | None,
        Field(
            description="The standard deviation of noise on revealed values, by default 0.02: in "
            "the table's units, or on a 0–1 scale if it has normalize."
        ),
    ] = None,
    n_splits: Annotated[
        int | None, Field(le=_MOST_SPLITS, description="Random splits; by default 10.")
    ] = None,
    folds: Annotated[
        int | None, Field(le=_MOST_SPLITS, description="Cross-validate, in place of n_splits.")
    ] = None,
    groups: Annotated[
        str | None, Field(description="An attribute whose groups are held out whole.")
    ] = None,
    group_twins: Annotated[
        bool, Field(description="Hold near-identical rows out together.")
    ] = False,
    order_by: Annotated[
        str | None, Field(description="An attribute such as a date: test on later entities.")
    ] = None,
    metric: Annotated[str, Field(description="What the verdict is on.")] = "rmse",
    extremes: Annotated[
        bool, Field(description="Also test intervals on the strongest and weakest fifth.")
    ] = True,
    seed: Annotated[int | None, Field(description="Fixes the splits; by default 42.")] = None,
) -> Evaluated:
    """Test how well inference works on a table, by holding entities out and comparing methods.

    prior predicts the table's mean: a method that does not beat it has learnt nothing. Coverage
    well below the intervals' level means that they are too narrow. A large table takes minutes;
    fewer methods or splits take less.
    """
    found = held.table(table)
    rivals = {
        "observe or frac_observed": (observe, frac_observed),
        "folds or n_splits": (folds, n_splits),
        "groups or group_twins": (groups, group_twins or None),
    }
    for names, pair in rivals.items():
        if None not in pair:
            raise ValueError(f"give {names}, not both")
    options: dict[str, Any] = {
        "methods": methods,
        "frac_observed": frac_observed,
        "observe": None if observe is None else found.features.all(observe, "observe"),
        "obs_noise": noise_of(found, obs_noise, "obs_noise"),
        "n_splits": n_splits,
        "folds": folds,
        "groups": None if groups is None else found.attributes.one(groups, "groups"),
        "order_by": None if order_by is None else found.attributes.one(order_by, "order_by"),
        "seed": seed,
    }
    if use:
        if methods is None or Informed.name not in methods:
            raise ValueError("use is for the method informed: name that in methods")
        informed = Informed(attributes=found.attributes.all(use, "use"))
        options["methods"] = {name: informed if name == Informed.name else name for name in methods}
    if group_twins:
        options["groups"] = validation.twins(found.pop)["group"].rename("set of twins")
    given = {name: value for name, value in options.items() if value is not None}
    result = validation.evaluate(found.pop, metric=metric, extremes=extremes, **given)
    whole, (procedure, *_, verdict) = result.to_dict(), result.blocks()
    whole |= {"procedure": procedure, "verdict": verdict, "leader": result.leader}
    return Evaluated(**whole).with_warnings(result.notes)
