"""The keyword options that evaluations pass on to one another."""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import Executor
from typing import Any, TypedDict, TypeVar, cast

from skillinfer._support.checks import reusable
from skillinfer._table.groups import Groups
from skillinfer._table.labels import PerFeature
from skillinfer.methods.registry import MethodLike
from skillinfer.validation.runner import Folder

__all__ = ["CurveOptions", "HeldOutOptions"]


class SplitOptions(TypedDict, total=False):
    """As in `held_out_evaluation`."""

    n_splits: int
    obs_noise: PerFeature
    seed: int
    groups: Groups
    folds: int | None
    order_by: Groups
    test: Iterable[Any] | None
    n_threads: int | None
    progress: bool
    executor: Executor | None
    checkpoint: Folder


class HeldOutOptions(SplitOptions, total=False):
    """The keyword options that `evaluate` passes on to `held_out_evaluation`."""

    frac_observed: float | Iterable[float]
    observe: Iterable[Any] | None


class CurveOptions(SplitOptions, total=False):
    """The keyword options of `selection_curve`, which explains them."""

    method: MethodLike
    budget: float | None
    costs: PerFeature | None
    candidates: Iterable[Any] | None
    required: Iterable[Any] | None
    min_support: int | None
    min_per_scale: int | None


_Options = TypeVar("_Options", bound=SplitOptions)


def for_several_runs(options: _Options) -> _Options:
    return cast("_Options", {name: reusable(value) for name, value in options.items()})


def overridden(options: _Options, **changes: Any) -> _Options:
    return cast("_Options", {**options, **changes})
