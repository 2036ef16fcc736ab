"""A table and the methods fitted to it: the inside of a population."""

from __future__ import annotations

import threading
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from skillinfer._novelty import NoveltyModel
from skillinfer._present.words import listed
from skillinfer._support.arrays import Floats, Ints, frozen
from skillinfer._support.errors import warn
from skillinfer._support.threads import count_threads
from skillinfer._table.dataset import Dataset
from skillinfer._table.labels import PerFeature
from skillinfer._table.wild import wild_cells, without_cells
from skillinfer.methods.estimator import Estimator, Fitted
from skillinfer.methods.fit import Fit
from skillinfer.methods.from_kalman import FromKalman
from skillinfer.methods.kalman import Gaussian, Kalman
from skillinfer.methods.prediction import Prediction
from skillinfer.methods.protocol import context_for
from skillinfer.methods.reading import attributes_seen, scales_of
from skillinfer.methods.registry import BUILT_IN, MethodLike, by_name, resolve
from skillinfer.storage.state import GAUSSIAN, StoredFit, StoredPopulation

_DEFAULT_NOISE = 0.05
# A search over settings must not keep every model that it has tried.
_MOST_PASSING_FITS = 8


class Fits:
    """It holds one fit under each built-in method's name, and users' methods by their keys.

    Other settings, and users' methods that were only used in passing, are remembered for a while.
    """

    def __init__(
        self,
        data: Dataset,
        held: Mapping[Hashable, Fit] | None = None,
        *,
        threads: int | None = None,
        unknown: Mapping[str, StoredFit] | None = None,
        novelty_limits: Floats | None = None,
    ) -> None:
        self.data, self.threads = data, threads
        self._held = dict(held or {})
        #: Stored by a later version. They are of no use here, but saving does not lose them.
        self._unknown = dict(unknown or {})
        self._novelty_limits = novelty_limits
        self._passing: dict[Hashable, Fit] = {}
        self._lock = threading.Lock()

    @classmethod
    def given(cls, data: Dataset, covariance: Floats) -> Fits:
        """For a dataset without rows, whose columns hold the mean."""
        context, exact = context_for(data, count_threads()), np.ones(len(covariance))
        gaussian = Gaussian(data.columns.mean, covariance, exact, 0.0, 0, True, context)
        return cls(data, {GAUSSIAN: Fit(Kalman(), data, fitted=gaussian)})

    @classmethod
    def restored(cls, stored: StoredPopulation, own: Iterable[Fit] = ()) -> Fits:
        held, unknown = {fit.method.cache_key(): fit for fit in own}, {}
        for name, fit in stored.fits.items():
            try:
                method = BUILT_IN[name](**fit.settings)
            except (KeyError, TypeError, ValueError):
                unknown[name] = fit
            else:
                held[name] = Fit(method, stored.data, fit.groups, fit.seed, stored=fit)
        return cls(stored.data, held, unknown=unknown, novelty_limits=stored.novelty_limits)

    def warn_of_unknown(self) -> None:
        if self._unknown:
            writer = next(iter(self._unknown.values())).writer
            warn(
                f"This version cannot use the stored {listed(self._unknown)}, from skillinfer "
                f"{writer}. The table and the other methods are unaffected."
            )

    def stored(self, notes: tuple[str, ...] = ()) -> StoredPopulation:
        """All but users' own methods."""
        self.model(GAUSSIAN)
        held = {key: fit for key, fit in self._held.copy().items() if fit.method.is_built_in}
        fits = {str(name): fit.as_stored() for name, fit in held.items()}
        return StoredPopulation(self.data, self._unknown | fits, notes, self._novelty_limits)

    def stored_for(self, method: MethodLike) -> StoredPopulation:
        """The least that this method needs: other entities' rows only if it looks them up."""
        self.model(GAUSSIAN)
        fits = (self._fit_of(GAUSSIAN), self._fit_of(method))
        if not fits[1].method.needs_rows:
            self.model(method)  # while there are rows to fit it to
        stored = {fit.method.name: fit.as_stored() for fit in fits}
        if fits[1].method.needs_rows:
            return StoredPopulation(self.data, stored)
        return StoredPopulation(self.data.without_rows(), stored, (), self.novelty.limits())

    @property
    def own(self) -> list[Fit]:
        """The users' own methods that it holds."""
        return [fit for fit in self._held.copy().values() if not fit.method.is_built_in]

    def resolve(self, method: MethodLike, title: str | None = None) -> Estimator:
        """A name means the settings that are held under it."""
        if isinstance(method, str) and method in self._held:
            return self._held[method].method
        return resolve(method, title)

    def resolve_all(self, methods: object) -> dict[str, Estimator]:
        """By title. A name that stands for other settings here is replaced by one that says so."""
        found = ((t, self.resolve(each, t)) for t, each in by_name(methods, "methods").items())
        return {each.label if title == each.name else title: each for title, each in found}

    @property
    def built_in(self) -> dict[str, Estimator]:
        held = self._held.copy().values()
        return {fit.method.name: fit.method for fit in held if fit.method.is_built_in}

    def groups(self, method: MethodLike) -> Ints | None:
        """Those of this method's fit, or else of any other: they are a fact about the rows."""
        held = self._held.copy()
        own = held.get(method if isinstance(method, str) else resolve(method).cache_key())
        fits = [own, *held.values()] if own else held.values()
        return next((fit.groups for fit in fits if fit.groups is not None), None)

    def model(self, method: MethodLike, *, quiet: bool = False) -> Fitted:
        fit = self._fit_of(method)
        is_pending = fit.fitted is None and isinstance(fit.method, FromKalman)
        return fit.model(quiet=quiet, kalman=self._fit_of(GAUSSIAN) if is_pending else None)

    @property
    def gaussian(self) -> Gaussian:
        return cast("Gaussian", self.model(GAUSSIAN))

    @cached_property
    def novelty(self) -> NoveltyModel:
        return NoveltyModel(self.data, self.gaussian, self._novelty_limits, self.threads)

    def noise(self, noise: PerFeature | None, method: MethodLike = GAUSSIAN) -> Floats:
        """The standard deviation of a measurement of each feature."""
        default = self._default_noise
        if self.resolve(method).is_robust:
            default = default * self._tame_shares
        if noise is None:
            return default
        return self.data.noise(noise, "noise", default)

    @cached_property
    def _default_noise(self) -> Floats:
        return frozen(_DEFAULT_NOISE * np.sqrt(self.gaussian.covariance.diagonal()))

    @cached_property
    def _tame_shares(self) -> Floats:
        """Each feature's standard deviation without its wild cells, over that with them."""
        if not len(self.data.entities):
            return np.ones(len(self.data.features))
        whole, tame = self.data.columns, without_cells(self.data, wild_cells(self.data)).columns
        return np.divide(tame.std, whole.std, out=np.ones(len(whole.std)), where=whole.varies)

    def joint(self, prediction: Prediction, observed: Floats, noise: Floats) -> Prediction:
        """What to choose features by: this prediction if it has a covariance, or else kalman's."""
        return prediction if prediction.has_covariance else self.gaussian.predict(observed, noise)

    def holding(
        self, method: MethodLike, *, groups: Ints | None, seed: int, threads: int | None = None
    ) -> Fits:
        """These fits, with that one in place of any other of its name."""
        estimator, threads = self.resolve(method), threads or self.threads
        key = estimator.name if estimator.is_built_in else estimator.cache_key()
        if not estimator.cross_validates:
            groups, seed = None, 0
        fit, old = Fit(estimator.detached(), self.data, groups, seed, threads), self._held.get(key)
        if old and old.method.cache_key() == estimator.cache_key() and fit.gives_the_same_as(old):
            fit = old.moved(self.data, threads)
        return Fits(self.data, self._held | {key: fit}, threads=self.threads, unknown=self._unknown)

    def with_same_cells(self, data: Dataset, threads: int | None) -> Fits:
        """For the same table with other attributes or another `normalize`."""
        held = {}
        for key, fit in self._held.copy().items():
            held[key] = fit.moved(data, threads or fit.threads)
            old, new = (attributes_seen([fit.method], each) for each in (self.data, data))
            is_rescaled = data.normalize != self.data.normalize and key != GAUSSIAN
            is_redescribed = old is not None and new is not None and not _same(old, new)
            is_regrouped = fit.method.reads_features and scales_of(data) != scales_of(self.data)
            if is_rescaled or is_redescribed or is_regrouped:
                held[key] = replace(held[key], stored=None, fitted=None)
        return Fits(data, held, threads=threads or self.threads, unknown=self._unknown)

    def with_other_cells(self, data: Dataset, rows: Ints, threads: int | None) -> Fits:
        """For a table of these `rows`. Each method keeps its settings, groups and seed."""
        held, gone = {}, set(self.data.features.names).difference(data.features.names)
        for key, fit in self._held.copy().items():
            groups = None if fit.groups is None else fit.groups[rows]
            held[key] = Fit(
                fit.method.without(gone), data, groups, fit.seed, threads or fit.threads
            )
        return Fits(data, held, threads=threads or self.threads)

    def __reduce__(self) -> tuple[Any, ...]:
        return Fits.restored, (self.stored(), self.own)

    def _fit_of(self, method: MethodLike) -> Fit:
        if isinstance(method, str) and method in self._held:
            return self._held[method]
        estimator = resolve(method)
        key, new = estimator.cache_key(), Fit(estimator, self.data, threads=self.threads)
        with self._lock:
            if estimator.is_built_in and not estimator.settings:
                self._held.setdefault(estimator.name, new)
            held = self._held.get(estimator.name if estimator.is_built_in else key)
            if held is not None and (not estimator.is_built_in or held.method == estimator):
                return held
            fit = self._passing[key] = self._passing.pop(key, new)
            if len(self._passing) > _MOST_PASSING_FITS:
                del self._passing[next(iter(self._passing))]
            return fit


def _same(old: pd.DataFrame, new: pd.DataFrame) -> bool:
    return old.equals(new) or (old.columns.empty and new.columns.empty)


class HasFits:
    """A population, as the modules below it and beside it know one."""

    def __init__(self, fits: Fits) -> None:
        self._fits = fits


def fits_of(pop: object) -> Fits:
    """The package's one way into a population, which keeps `Fits` out of the public names."""
    if not isinstance(pop, HasFits):
        kind = type(pop)
        name = f"one of {kind.__module__}" if kind.__name__ == "Population" else kind.__name__
        raise ValueError(f"pop must be a Population, not {name}: see Population.from_dataframe")
    return pop._fits  # noqa: SLF001
