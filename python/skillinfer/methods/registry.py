"""The built-in methods by name, and users' `method=` and `methods=` arguments."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from skillinfer._present.words import listed
from skillinfer._support.checks import fault, repeated_in
from skillinfer.methods.adaptive import Adaptive
from skillinfer.methods.block_diagonal import BlockDiagonal
from skillinfer.methods.custom import Custom
from skillinfer.methods.diagonal import Diagonal
from skillinfer.methods.estimator import Estimator
from skillinfer.methods.gmm_kalman import GmmKalman
from skillinfer.methods.informed import Informed
from skillinfer.methods.kalman import Kalman
from skillinfer.methods.knn import Knn
from skillinfer.methods.pmf import Pmf
from skillinfer.methods.prior import Prior

__all__ = ["named"]


#: A built-in method or its name, an object with the method protocol, or an imputer.
MethodLike: TypeAlias = Any


BUILT_IN: dict[str, type[Estimator]] = {
    method.name: method
    for method in (Adaptive, Informed, Kalman, Knn, Prior, Diagonal, BlockDiagonal, Pmf, GmmKalman)
}


def resolve(method: MethodLike, title: str | None = None) -> Estimator:
    """`title` is what messages call a user's method."""
    if isinstance(method, Estimator):
        return method
    if not isinstance(method, str):
        if isinstance(method, type) and issubclass(method, Estimator):
            return method()
        return Custom(title=title or name_of(method), template=method)
    return named(method)()


def named(name: str) -> type[Estimator]:
    """Return the class of the built-in method with this name, to be called with its settings.

    Examples:
        >>> named("knn")(k=5)
        Knn(k=5)
    """
    if name not in BUILT_IN:
        raise ValueError(f"unknown method {name!r}; the built-in ones are {listed(BUILT_IN, 20)}")
    return BUILT_IN[name]


def by_name(given: Any, argument: str) -> dict[str, Any]:
    """A mapping as it is; one thing, or a list of things, under their own names."""
    if isinstance(given, Mapping):
        pairs = [(str(name), value) for name, value in given.items()]
    else:
        several = isinstance(given, Iterable) and not isinstance(given, str)
        pairs = [(name_of(value), value) for value in (given if several else [given])]
    names = [name for name, _ in pairs]
    if not names:
        raise fault(argument, "is empty")
    if repeated := repeated_in(names):
        raise fault(argument, f"repeats {listed(repeated)}, so one needs a name of its own")
    return dict(pairs)


def name_of(thing: object) -> str:
    if isinstance(thing, Estimator):
        return thing.label
    return thing if isinstance(thing, str) else getattr(thing, "__name__", type(thing).__name__)
