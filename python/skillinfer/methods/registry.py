"""The built-in methods by name, and users' `method=` and `methods=` arguments."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, Protocol, TypeAlias, cast

from skillinfer._arrays import Floats
from skillinfer._errors import listed
from skillinfer.methods.adaptive import Adaptive
from skillinfer.methods.foreign import Foreign
from skillinfer.methods.kalman import Kalman
from skillinfer.methods.knn import Knn
from skillinfer.methods.prediction import Prediction
from skillinfer.methods.prior import Prior
from skillinfer.methods.protocol import Context

#: A built-in method's name, an object with the method protocol, or an imputer.
MethodLike: TypeAlias = Any


class FittedModel(Protocol):
    def predict(self, observed: Floats, noise: Floats) -> Prediction: ...


class CheckedMethod(Protocol):
    def fit(self, rows: Floats, *, context: Context) -> FittedModel: ...


BUILT_IN: dict[str, CheckedMethod] = {
    "adaptive": Adaptive,
    "kalman": Kalman,
    "knn": Knn,
    "prior": Prior,
}


def resolve(method: MethodLike, name: str | None = None) -> CheckedMethod:
    if not isinstance(method, str):
        return cast("CheckedMethod", Foreign(name or name_of(method), method))
    if method not in BUILT_IN:
        raise ValueError(f"unknown method {method!r}; the built-in ones are {listed(BUILT_IN)}")
    return BUILT_IN[method]


def resolve_all(
    methods: Iterable[MethodLike] | Mapping[str, MethodLike],
) -> dict[str, CheckedMethod]:
    return {name: resolve(method, name) for name, method in by_name(methods, "methods").items()}


def by_name(given: Any, argument: str) -> dict[str, Any]:
    """A mapping as it is; one thing, or a list of things, under their own names."""
    if isinstance(given, Mapping):
        named = [(str(name), value) for name, value in given.items()]
    else:
        several = isinstance(given, Iterable) and not isinstance(given, str)
        named = [(name_of(value), value) for value in (given if several else [given])]
    names = [name for name, _ in named]
    if not names:
        raise ValueError(f"{argument} is empty")
    if repeated := [name for name in dict.fromkeys(names) if names.count(name) > 1]:
        raise ValueError(f"{argument} repeats {listed(repeated)}; a mapping can name each one")
    return dict(named)


def name_of(thing: object) -> str:
    return thing if isinstance(thing, str) else getattr(thing, "__name__", type(thing).__name__)


def identity_of(method: CheckedMethod) -> object:
    """What tells this method from any other."""
    if isinstance(method, Foreign):
        return method.template
    return next(name for name, built_in in BUILT_IN.items() if built_in is method)
