"""The distribution of weighted means of the features."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from skillinfer._support.arrays import Floats
from skillinfer.methods.prediction import GaussianPrediction, Prediction, weighted_sums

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

    def chance_above(self, threshold: float) -> Floats:
        """P(mean > threshold), for each entity and target."""
        just_above = np.nextafter(threshold, np.inf)  # so that a mass on the threshold is left out
        chances = 1 - self.cdf(np.full(self.mean.shape, just_above))
        for target, feature, sign in self._lone:
            below = self._features.cdf(np.full(self._features.mean.shape, sign * just_above))
            chances[:, target] = 1 - below[:, feature] if sign > 0 else below[:, feature]
        return np.where(self.std == 0, self.mean > threshold, chances)
