"""Predictive distributions for a batch, entities × features."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from statistics import NormalDist
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from skillinfer._native import core
from skillinfer._present.messages import Option
from skillinfer._support.arrays import Bools, Floats, Ints, reciprocal
from skillinfer._support.errors import OptionError
from skillinfer.methods.covariance import Covariance, HasJoint

__all__ = ["CellScores", "GaussianPrediction", "Prediction"]


#: The source, beside the attributes, that an entity's label is.
NAME = "name"
#: The sources that a sparse table adds.
CELLS_PRESENT, FEATURE_NAMES = "cells present", "feature names"
_NORMAL = NormalDist()
_DECLARED_BY = {
    "has_spread": "std",
    "has_covariance": "covariance",
    "has_combined_std": "combined_std",
}


class CellScores(NamedTuple):
    """A distribution's scores, as arrays of entities × features, where the truth is not NaN."""

    #: 1 if the truth lies in the central 90% interval, and 0 if not.
    covered: Floats
    #: The logarithm of the density, or of the mass, at the truth.
    log_likelihood: Floats
    #: The continuous ranked probability score, in the table's units.
    crps: Floats


def source_of(attribute: Hashable) -> Hashable:
    """An attribute's title among the sources."""
    is_taken = attribute in (NAME, CELLS_PRESENT, FEATURE_NAMES)
    return f"{attribute} (attribute)" if is_taken else attribute


class Prediction:
    """What a `Model` predicts for a batch. This class has means alone.

    For intervals, return a `GaussianPrediction`, or a subclass that defines `std`, `quantile`,
    `cdf` and `cell_scores`. One that also defines `covariance` has a joint distribution. The
    `has_` attributes follow from what a subclass defines.

    Args:
        mean: The predicted values, entities × features.
    """

    #: Whether it has `std`, `quantile`, `cdf` and `cell_scores`.
    has_spread: bool = False
    #: Whether it has `covariance`, and so intervals for weighted means.
    has_covariance: bool = False
    #: Whether it has a `combined_std` of its own, which needs no `covariance`.
    has_combined_std: bool = False
    #: For each feature, whether its log likelihood is of a probability mass and not a density.
    is_mass: Bools | None = None
    #: What a warning calls the method, if its intervals for means of many features are too narrow.
    narrow_sums_of: str | None = None

    def __init__(self, mean: ArrayLike) -> None:
        #: The predicted values, entities × features.
        self.mean: Floats = np.asarray(mean, dtype=np.float64)

    def __init_subclass__(cls, **options: Any) -> None:
        """Defining a member declares its ability, unless the class says otherwise."""
        super().__init_subclass__(**options)
        for ability, member in _DECLARED_BY.items():
            definer = next(base for base in cls.__mro__ if member in vars(base))
            if ability not in vars(definer) and ability not in vars(cls):
                setattr(cls, ability, True)

    @property
    def std(self) -> Floats:
        """Each cell's standard deviation, entities × features."""
        _lacks("intervals")

    def quantile(self, p: float | Floats) -> Floats:
        """Return each cell's quantile at `p`. An array is broadcast against the batch."""
        _lacks("intervals")

    def cdf(self, values: Floats) -> Floats:
        """Return each cell's chance of lying at or below its entry in `values`."""
        _lacks("intervals")

    def cell_scores(self, truth: Floats, threads: int) -> CellScores | None:
        """Score each cell against `truth`, as `CellScores`; None without a distribution."""
        return None

    def mean_scores(self, truth: Floats, scale: Floats, threads: int) -> Floats | None:
        """Average each entity's cell scores, as they would be on values divided by `scale`."""
        cells = self.cell_scores(truth, threads)
        if cells is None:
            return None
        # Scaling stretches a density, but leaves a probability mass as it is.
        log_shift = np.log(scale) * (1 if self.is_mass is None else ~self.is_mass)
        return core.mean_cell_scores(truth, *cells, scale, log_shift, threads)

    def covariance(self, row: int) -> Floats:
        """Return the joint covariance of the entity in this row, features × features."""
        _lacks("joint distribution")

    def combined_std(self, weights: Floats) -> Floats:
        """Return the standard deviations of weighted sums, entities × rows of `weights`."""
        stds = [std_of_sums(weights, joint_of(self, row)) for row in range(len(self.mean))]
        return np.reshape(stds, (len(self.mean), len(weights)))


class Explains(ABC):
    """A `Prediction` with a joint distribution that can say what its mean rests on."""

    @abstractmethod
    def contributions(self) -> dict[Hashable, Floats]:
        """For `NAME`, each attribute and any other source, how far it moves the mean.

        Entities × features, in the table's units, and 0 in the cells that were given.
        """

    @abstractmethod
    def relatives(self, most: int) -> tuple[Ints, Floats]:
        """The known rows leaned on, strongest first and −1 for none, and their weights.

        Both are entities × `most`.
        """


class GaussianPrediction(Prediction):
    """A prediction that is a Gaussian in each cell.

    Args:
        mean: The predicted values, entities × features.
        std: Their standard deviations, in any shape that broadcasts to that.
        covariance: A function from a row's number to its covariance, features × features. With it,
            weighted means get intervals, and features can be chosen by this method.

    Examples:
        >>> GaussianPrediction([[10, 20]], std=[1, 2]).quantile(0.975).round(2).tolist()
        [[11.96, 23.92]]
    """

    has_spread, has_covariance = True, False

    def __init__(
        self, mean: ArrayLike, std: ArrayLike, *, covariance: Callable[[int], Floats] | None = None
    ) -> None:
        super().__init__(mean)
        self._std = np.asarray(std, dtype=np.float64)
        self._covariance = covariance
        self.has_covariance |= covariance is not None

    @property
    def std(self) -> Floats:
        """Each cell's standard deviation, entities × features."""
        return np.broadcast_to(self._std, self.mean.shape)

    def quantile(self, p: float | Floats) -> Floats:
        return self.mean + normal_quantile(p) * self.std

    def cdf(self, values: Floats) -> Floats:
        from scipy.special import ndtr

        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(ndtr((values - self.mean) / self.std))

    def cell_scores(self, truth: Floats, threads: int) -> CellScores:
        """Score each cell against `truth`, as `CellScores`."""
        return CellScores(*core.gaussian_cell_scores(truth, self.mean, self.std, threads))

    def covariance(self, row: int) -> Floats:
        return super().covariance(row) if self._covariance is None else self._covariance(row)


class PlainGaussian(GaussianPrediction):
    """Its scores are the Gaussian's own, so they can be averaged without being stored."""

    def mean_scores(self, truth: Floats, scale: Floats, threads: int) -> Floats:
        return core.mean_gaussian_scores(truth, self.mean, self.std, scale, threads)


def having(prediction: Prediction, member: str) -> Prediction:
    """Itself if it defines `cdf` or `quantile`. A user's with only a std is taken as Gaussian."""
    if getattr(type(prediction), member) is getattr(Prediction, member):
        return GaussianPrediction(prediction.mean, prediction.std)
    return prediction


def normal_quantile(p: float | Floats) -> float | Floats:
    if isinstance(p, float):  # SciPy takes longer to import than most calls take
        return _NORMAL.inv_cdf(p)
    from scipy.special import ndtri

    return np.asarray(ndtri(p))


def joint_of(prediction: Prediction, row: int) -> Covariance:
    """One entity's covariance, not as a matrix if the prediction has a smaller form."""
    return prediction.joint(row) if isinstance(prediction, HasJoint) else prediction.covariance(row)


def std_of_sums(weights: Floats, covariance: Covariance) -> Floats:
    variances: Floats = ((weights @ covariance) * weights).sum(axis=1)
    return np.sqrt(np.maximum(variances, 0.0))


def correlation_of(covariance: Floats) -> Floats:
    """A feature without variance is uncorrelated with the rest."""
    std = np.sqrt(np.maximum(covariance.diagonal(), 0))
    inverse = reciprocal(std)
    correlation: Floats = np.clip(covariance * np.outer(inverse, inverse), -1, 1)
    np.fill_diagonal(correlation, 1)
    return correlation


def weighted_sums(values: Floats, weights: Floats) -> Floats:
    """values @ weights.T, where a NaN matters only if it has weight."""
    unknown = np.isnan(values)
    rows = np.ascontiguousarray(np.where(unknown, 0.0, values))
    # A product for each row, since BLAS rounds a matrix's rows otherwise than a single one.
    sums: Floats = (rows[..., None, :] @ weights.T)[..., 0, :]
    if unknown.any():
        sums[unknown @ (weights != 0).T] = np.nan
    return sums


def _lacks(what: str) -> NoReturn:
    raise OptionError(
        f"this method predicts a mean but no {what}: use the mean alone, or ",
        Option("method", "'adaptive'"),
    )
