"""One method on one table: how it is to be fitted and, from its first use on, its model."""

from __future__ import annotations

import pickle
import threading
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np

from skillinfer._present.messages import Option
from skillinfer._support.arrays import Ints
from skillinfer._support.errors import OptionError, warn
from skillinfer._support.threads import count_threads
from skillinfer._support.versioned import package_version
from skillinfer._table.dataset import Dataset
from skillinfer.methods.estimator import Estimator, Fitted
from skillinfer.methods.fingerprint import UNPICKLABLE
from skillinfer.methods.from_kalman import FromKalman
from skillinfer.methods.kalman import Gaussian
from skillinfer.methods.protocol import context_for
from skillinfer.methods.reading import attribute_notes, labels_for
from skillinfer.storage.state import StoredFit

__all__: list[str] = []


@dataclass(eq=False)
class Fit:
    method: Estimator
    data: Dataset
    groups: Ints | None = None
    seed: int = 0
    #: None for every CPU.
    threads: int | None = None
    #: What an earlier fit left, which spares a new one unless the method has been revised since.
    stored: StoredFit | None = None
    fitted: Fitted | None = None
    _lock: threading.RLock = field(default_factory=threading.RLock, init=False)

    def model(self, *, quiet: bool = False, kalman: Fit | None = None) -> Fitted:
        """Fitted once, however many threads ask. A `quiet` caller reports its warnings itself.

        `kalman` is that method's fit to the same table, for a method that starts from it.
        """
        with self._lock:
            if self.fitted is None:
                self.fitted, notes = self._restore_or_fit(quiet, kalman)
                if not quiet:
                    self._report(notes)
            return self.fitted

    def gives_the_same_as(self, other: Fit) -> bool:
        """For two fits of one method to one table."""
        return not self.method.cross_validates or (
            self.seed == other.seed and np.array_equal(self.groups, other.groups)  # type: ignore[arg-type]
        )

    def as_stored(self) -> StoredFit:
        if self.fitted is None and self.stored is not None:
            return self.stored
        return StoredFit(
            state={} if self.fitted is None else self.fitted.state(),
            revision=self._revision,
            writer=package_version(),
            settings=self.method.settings,
            seed=self.seed,
            groups=self.groups,
        )

    def moved(self, data: Dataset, threads: int | None) -> Fit:
        """The same fit, for a table that differs in nothing that it rests on."""
        if threads == self.threads and data.normalize == self.data.normalize:
            return replace(self, data=data)
        return replace(self, data=data, threads=threads, stored=self.as_stored(), fitted=None)

    def __getstate__(self) -> dict[str, Any]:
        attributes = {name: value for name, value in vars(self).items() if name != "_lock"}
        try:
            pickle.dumps(self.fitted)
        except UNPICKLABLE:
            attributes["fitted"] = None  # a user's model may be a closure; it can be fitted again
        return attributes

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes, _lock=threading.RLock())

    @property
    def _revision(self) -> int:
        return self.method.revision_on(*self.data.values.shape)

    def _report(self, notes: list[str]) -> None:
        for note in notes:
            warn(note)
        if self.method.pools_features:
            self.data.warn_if_scales_differ()

    def _restore_or_fit(self, quiet: bool, kalman: Fit | None) -> tuple[Fitted, list[str]]:
        method, data, stored = self.method, self.data, self.stored
        if method.needs_rows and not len(data.entities):
            raise OptionError(
                f"method {method.label!r} needs a table, and this population has only a "
                "covariance: use ",
                Option("method", "'kalman'"),
            )
        threads, labels = count_threads(self.threads), labels_for(method, data, data.described)
        context = context_for(data, threads, groups=self.groups, seed=self.seed, **labels)
        notes = []
        if stored is not None and stored.revision != self._revision and len(data.entities):
            notes.append(
                f"The stored {method.name} is revision {stored.revision}, from skillinfer "
                f"{stored.writer}. It was fitted again from the stored table as revision "
                f"{self._revision}, so results may differ; saving keeps the new fit."
            )
        elif stored is not None and stored.state:
            return method.restore(data.values, stored.state, context=context), notes
        notes += [] if quiet else attribute_notes([method], data)
        if kalman is not None and isinstance(method, FromKalman):
            method.check(context)
            gaussian = cast("Gaussian", kalman.model(quiet=quiet))
            fitted = method.derive(gaussian, data.values, context)
        else:
            fitted = method.fit(data.values, context=context)
        return fitted, [*notes, *fitted.warnings]
