"""The distribution of weighted means of the features."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from skillinfer._support.arrays import Floats
from skillinfer.methods.prediction import (
    GaussianPrediction,
    Prediction,
    normal_quantile,
    weighted_sums,
)

__all__: list[str] = []


class WeightedMeans(GaussianPrediction):
    """Gaussian, from the joint covariance. A target of one feature keeps its distribution."""

    def __init__(self, features: Prediction, weights: Floats) -> None:
        Prediction.__init__(self, weighted_sums(features.mean, weights))
        self._features, self._weights, self._covariance = features, weights, None
        # (target, feature, sign); a lone weight is always 1 or −1.
        self._lone = [
            (target, int(np.abs(row).argmax()), float(row.sum()))
            for target, row in enumerate(weights)
            if np.count_nonzero(row) == 1
        ]
        has_joint = features.has_covariance or features.has_combined_std
        are_all_lone = len(self._lone) == len(weights)
        self.has_spread = features.has_spread if are_all_lone else has_joint

    @cached_property
    def std(self) -> Floats:
        if len(self._lone) == len(self._weights):
            return self._features.std[:, [feature for _, feature, _ in self._lone]]
        return self._features.combined_std(self._weights)

    def quantile(self, p: float | Floats) -> Floats:
        quantiles = super().quantile(p)
        signs = {sign for _, _, sign in self._lone}
        own = {sign: self._features.quantile(p if sign > 0 else 1 - p) for sign in signs}
        for target, feature, sign in self._lone:
            quantiles[:, target] = sign * own[sign][:, feature]
        return quantiles


class WeightedMean:
    """One of `WeightedMeans` for one entity, on plain floats, which are many times as quick."""

    def __init__(self, features: Prediction, weights: Floats) -> None:
        (used,) = weights.nonzero()
        self._features = features
        self._lone = (used.item(), weights[used].item()) if len(used) == 1 else None
        self.mean = float(features.mean[0][used].dot(weights[used]))
        stds = features.std[0, used] if self._lone else features.combined_std(weights[None])
        self.std: float = stds.item()

    def quantile(self, p: float) -> float:
        if self._lone:
            feature, sign = self._lone
            return sign * self._features.quantile(p if sign > 0 else 1 - p).item(feature)
        return self.mean + float(normal_quantile(p)) * self.std

    def chance_above(self, threshold: float) -> float:
        """P(mean > threshold)."""
        if self.std == 0:
            return float(self.mean > threshold)
        if self._lone:
            feature, sign = self._lone
            just_above = math.nextafter(threshold, math.inf)  # a mass on the threshold is left out
            at = np.full(self._features.mean.shape, sign * just_above)
            below: float = self._features.cdf(at).item(feature)
            return 1 - below if sign > 0 else below
        return math.erfc((threshold - self.mean) / self.std / math.sqrt(2)) / 2
