"""Users' own methods and scikit-learn imputers as estimators. Only here is anything duck-typed."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from skillinfer._support.arrays import Bools, Floats
from skillinfer.methods.estimator import Estimator, Fitted
from skillinfer.methods.fingerprint import fingerprint
from skillinfer.methods.prediction import GaussianPrediction, Prediction
from skillinfer.methods.protocol import Context, Method, Model

__all__: list[str] = []


@dataclass(frozen=True, kw_only=True)
class Custom(Estimator):
    """Every fit starts from a fresh copy, so that nothing carries over from another split."""

    title: str
    template: Any

    name = "custom"
    is_built_in = False
    cross_validates = True

    def __post_init__(self) -> None:
        if isinstance(self.template, type) and inspect.isfunction(vars(self.template).get("fit")):
            raise ValueError(f"a method must be an object, not a class: pass {self.title}()")
        if not isinstance(self.template, Method) or not (
            self._takes_context or isinstance(self.template, _Transformer)
        ):
            raise ValueError(
                f"method {self.title!r} must have fit(rows, *, context), or be an imputer with "
                f"fit and transform; {self.template!r} is neither"
            )

    @property
    def label(self) -> str:
        return self.title

    @property
    def reads_labels(self) -> bool:  # type: ignore[override]
        return self._takes_context

    @property
    def attributes_read(self) -> Sequence[Hashable] | None:
        return None if self._takes_context else ()

    def identity(self) -> object:
        return self.template

    def cache_key(self) -> Hashable:
        """By value, so that an object whose settings have been changed is fitted again."""
        return fingerprint(self.template) or id(self.template)

    def detached(self) -> Custom:
        if fingerprint(self.template) is None:
            return self
        return replace(self, template=copy.deepcopy(self.template))

    @property
    def _takes_context(self) -> bool:
        return "context" in inspect.signature(self.template.fit).parameters

    def fit(self, rows: Floats, *, context: Context) -> Fitted:
        if self._takes_context:
            features = None if context.features is None else context.features.copy(deep=True)
            context = replace(context, entities=_own_copy(context.entities), features=features)
            model = copy.deepcopy(self.template).fit(rows, context=context)
            if not isinstance(model, Model):
                raise ValueError(f"fit of method {self.title!r} must return a model with predict")
            return _Checked(self.title, model)
        imputer = _fresh_imputer(self.template, context.seed)
        columns = context.columns
        offset, scale = (columns.min, columns.range) if context.normalize else (0.0, 1.0)
        present = columns.count > 0  # imputers drop empty columns
        imputer.fit(((rows - offset) / scale)[:, present])
        return _Checked(self.title, _Imputer(imputer, present, offset, scale))


def _own_copy(entities: pd.DataFrame | None) -> pd.DataFrame | None:
    if entities is None:
        return None
    copied = entities.copy(deep=True)  # which still shares the labels
    copied.index, copied.columns = (axis.copy(deep=True) for axis in entities.axes)
    return copied


@runtime_checkable
class _Transformer(Protocol):
    def transform(self, rows: Floats, /) -> Floats: ...


def _fresh_imputer(template: Any, seed: int) -> Any:
    if not hasattr(template, "get_params"):
        return copy.deepcopy(template)
    from sklearn.base import clone

    imputer = clone(template)
    unseeded = [
        name
        for name, value in imputer.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return imputer.set_params(**dict.fromkeys(unseeded, seed % 2**32))


@dataclass(frozen=True, eq=False)
class _Imputer:
    imputer: Any
    present: Bools
    offset: Floats | float
    scale: Floats | float

    def predict(self, observed: Floats, noise: Floats) -> Floats:
        scaled = (observed - self.offset) / self.scale
        given = scaled[:, self.present]
        filled = np.asarray(self.imputer.transform(given), dtype=np.float64)
        if filled.shape != given.shape:
            raise ValueError(
                f"{self.imputer!r} turned {given.shape[1]} columns into shape {filled.shape}: "
                "an imputer must keep the columns as they are"
            )
        scaled[:, self.present] = filled
        return scaled * self.scale + self.offset


@dataclass(frozen=True, eq=False)
class _Checked(Fitted):
    name: str
    model: Any

    @cached_property
    def takes_entities(self) -> bool:
        """Only by that name: a model with **kwargs may hand them on to what cannot take it."""
        try:
            found = inspect.signature(self.model.predict).parameters.get("entities")
        except (TypeError, ValueError):  # compiled code may have no signature
            return False
        return found is not None and found.kind in (found.POSITIONAL_OR_KEYWORD, found.KEYWORD_ONLY)

    def predict(
        self, observed: Floats, noise: Floats, entities: pd.DataFrame | None = None
    ) -> Prediction:
        told = {"entities": _own_copy(entities)} if self.takes_entities else {}
        result = self.model.predict(observed.copy(), noise.copy(), **told)
        if not isinstance(result, Prediction):
            if not isinstance(getattr(result, "mean", None), np.ndarray):
                result = Prediction(result)
            elif getattr(result, "std", None) is None:
                result = Prediction(result.mean)
            else:
                result = GaussianPrediction(result.mean, result.std)
        if result.mean.shape != observed.shape:
            raise ValueError(
                f"method {self.name!r} predicted shape {result.mean.shape} for a batch of shape "
                f"{observed.shape}"
            )
        if isinstance(result, GaussianPrediction) and (result.std < 0).any():
            raise ValueError(f"method {self.name!r} predicted a negative std")
        checked: Prediction = result
        return checked
