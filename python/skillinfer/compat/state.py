"""One entity's profile: each feature's latest value counts, and predictions are clipped to 0–1."""

from __future__ import annotations

import copy
import json
import math
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skillinfer.compat._features import Features, HasFeatures, warn
from skillinfer.compat._model import Floats, cosine, gaussian, variance_left
from skillinfer.compat._posterior import Posterior, clipped, descending, index_of, z_of
from skillinfer.compat.types import Skill, Task

__all__ = ["MatchResult", "Profile"]

#: On the 0–1 scale, a value beyond these is taken to be in another unit.
_LEAST, _MOST = -0.5, 1.5
#: A restored profile that differs from the saved one by more than this is warned of.
_NOTICEABLE = 0.005


class MatchResult(NamedTuple):
    """A weighted mean of an entity's features, from `Profile.match_score`. It is not clipped."""

    #: The expected value of the weighted mean.
    score: float
    #: Its standard deviation.
    std: float
    #: The lower end of its interval.
    ci_lower: float
    #: The upper end of its interval.
    ci_upper: float
    #: The chance that it lies above the threshold; None without one, or if `std` is 0.
    p_above_threshold: float | None


class Profile(HasFeatures):
    """What is known of one entity: its observed features, and the inference of the others.

    Make one with `Population.profile`. A feature is given by its name, a `Skill` or its position.

    Attributes:
        feature_names: The features' labels, in the order of every array.
        noise: The standard deviation of an observation, for all features alike.
        n_observations: How many values were taken in, the replaced ones included.
    """

    def __init__(
        self,
        prior_mean: ArrayLike,
        pop_cov: ArrayLike,
        feature_names: Iterable[Any] | Features,
        noise: float = 1e-06,
    ) -> None:
        features = feature_names if isinstance(feature_names, Features) else Features(feature_names)
        self._features, self._by_name, self._skills = features, features.by_name, features.skills
        self.feature_names, self.noise, self.n_observations = features.names.copy(), noise, 0
        self._prior_mean = features.vector(prior_mean, "prior_mean")
        self._prior = np.ascontiguousarray(pop_cov, dtype=np.float64)
        if self._prior.shape != (size := len(self._prior_mean), size):
            raise ValueError(f"pop_cov must be {size} × {size}, not {self._prior.shape}")
        self._model = gaussian(self._prior_mean, self._prior)
        self._observed: dict[int, float] = {}
        self._cached: Posterior | None = None

    def observe(self, feature: Any, value: float | None = None) -> Self:
        """Take in a value on the population's scale. It replaces an earlier one of that feature."""
        if value is None:
            if not isinstance(feature, Skill):
                raise TypeError(f"observe needs a value for {feature!r}")
            if (value := feature.score) is None:
                raise ValueError(f"{feature!r} has no score, so observe needs a value")
        try:
            position = self._by_name[feature]
        except (KeyError, TypeError):
            position = self._features.position(feature)
        if not _LEAST <= (value := float(value)) <= _MOST:
            self._check_far_value(position, value)
        self._observed[position], self._cached = value, None
        self.n_observations += 1
        return self

    def observe_many(self, observations: Mapping[Any, float] | list[Skill]) -> Self:
        """Take in several values: all of them, or none if one is faulty."""
        pairs: Iterable[Any]
        if isinstance(observations, list):
            if not all(isinstance(each, Skill) and each.score is not None for each in observations):
                raise ValueError("a list of observations must hold Skills that have scores")
            pairs = ((skill, skill.score) for skill in observations)
        else:
            pairs = observations.items()
        new, by_name = {}, self._by_name
        value: Any
        for feature, value in pairs:
            if (position := by_name.get(feature)) is None:
                position = self._features.position(feature)
            if not _LEAST <= (value := float(value)) <= _MOST:
                self._check_far_value(position, value)
            new[position] = value
        self._observed.update(new)
        self._cached = None
        self.n_observations += len(observations)
        return self

    def _check_far_value(self, position: int, value: float) -> None:
        features = self._features
        name = features.names[position]
        if not math.isfinite(value):
            raise ValueError(f"the value of {name!r} must be finite, not {value}")
        if features.scaling is not None:
            low, span = (each[position] for each in features.scaling)
            warn(
                f"{name!r} is given as {value:g}, but the table was scaled to 0–1 and observations "
                f"are not. If that is in the table's units, pass {(value - low) / span:.4g}."
            )
        elif self._is_within_0_1():
            warn(f"{name!r} is given as {value:g}, but the population is on a scale of 0–1.")

    def _is_within_0_1(self) -> bool:
        if (is_within := self._features.is_within_0_1) is not None:
            return is_within
        return bool(np.abs(self._prior_mean - 0.5).max() <= 0.5 and self._prior.max() <= 1)

    def _posterior(self) -> Posterior:
        if self._cached is None or self._cached.noise != abs(self.noise):
            if not 0 <= (noise := abs(float(self.noise))) < math.inf:
                raise ValueError(f"noise must be finite, not {self.noise}")
            row, noises = given = np.empty((2, len(self._prior_mean)))
            row.fill(np.nan)
            noises.fill(noise)
            for position, value in self._observed.items():
                row[position] = value
            self._cached = Posterior(self._model.predict(given[:1], noises), noise)
        return self._cached

    def _checked(self) -> Any:
        """The prediction, for whatever states a spread: the entity is first checked for novelty."""
        posterior = self._posterior()
        if not posterior.is_checked:
            # A value in another unit has had its own warning.
            is_told = any(not _LEAST <= value <= _MOST for value in self._observed.values())
            if not (is_told and self._is_within_0_1()):
                self._features.check(self._observed, posterior.noise)
            posterior.is_checked = True
        return posterior.prediction

    @property
    def mu(self) -> Floats:
        """The posterior mean, not clipped."""
        return self._posterior().mean

    @property
    def Sigma(self) -> Floats:
        """The posterior covariance."""
        prediction, posterior = self._checked(), self._posterior()
        if posterior.covariance is None:
            posterior.covariance = np.array(prediction.covariance(0))
        return posterior.covariance

    @property
    def agent_vector(self) -> pd.Series[float]:
        """The posterior mean `mu`, as a Series by feature."""
        return pd.Series(self.mu.copy(), self.feature_names, name="agent_vector")

    @property
    def covariance_matrix(self) -> pd.DataFrame:
        """The posterior covariance `Sigma`, as a frame with the features' labels."""
        return pd.DataFrame(self.Sigma.copy(), self.feature_names, self.feature_names)

    def mean(self, feature: Any = None) -> Any:
        """Give `mu` clipped to 0–1: an array, or one feature's float."""
        means = self._posterior().mean
        if not self._is_within_0_1():
            warn(
                "The population is not on a scale of 0–1, but means and intervals are clipped to "
                "it. Read `mu`, or use skillinfer.Population, which keeps the table's units."
            )
        if feature is None:
            return np.minimum(np.maximum(means, 0.0), 1.0)
        return clipped(means.item(self._features.position(feature)))

    def std(self, feature: Any = None) -> Any:
        """Give the posterior standard deviation: an array, or one feature's float."""
        stds = self._checked().std
        return np.array(stds[0]) if feature is None else stds.item(self._features.position(feature))

    def confidence_interval(self, feature: Any, level: float = 0.95) -> tuple[float, float]:
        """Give a feature's interval about its clipped mean. The ends are not clipped."""
        mean, reach = self.mean(feature), z_of(level) * self.std(feature)
        return mean - reach, mean + reach

    def predict(self, feature: Any = None, level: float = 0.95, detail: bool = False) -> Any:
        """Give the means, standard deviations and intervals, with means and ends clipped to 0–1.

        Returns:
            A frame with `feature`, `mean`, `std`, `ci_lower` and `ci_upper`, or a dict of those for
            one feature. The frame has a `description` too if any feature does. `detail` adds
            `confidence`, the share of the prior's standard deviation that is gone, and `source`,
            which is "observed" or "predicted".
        """
        if feature is None:
            return self._frame(z_of(level), detail)
        mean, std = self.mean(feature), self.std(feature)
        reach = float(z_of(level)) * std
        result = {"feature": feature, "mean": mean, "std": std}
        result |= {"ci_lower": clipped(mean - reach), "ci_upper": clipped(mean + reach)}
        position = self._features.position(feature)
        if not isinstance(feature, (str, Skill)):
            result["feature"] = self.feature_names[position]
        if detail:
            result |= {name: values[position] for name, values in self._details().items()}
        return result

    def to_dataframe(self, detail: bool = False) -> pd.DataFrame:
        """Give the frame of `predict`, without intervals."""
        return self._frame(None, detail)

    def _frame(self, z: float | None, detail: bool) -> pd.DataFrame:
        names, skills = self.feature_names, self._skills
        columns: dict[str, Any] = {"feature": self._features.index.array.copy()}
        if any(skill.description for skill in skills.values()):
            columns["description"] = [skills[n].description if n in skills else "" for n in names]
        columns["mean"], columns["std"] = mean, std = self.mean(), self.std()
        if z is not None:
            columns["ci_lower"] = (mean - z * std).clip(0, 1)
            columns["ci_upper"] = (mean + z * std).clip(0, 1)
        columns |= self._details() if detail else {}
        # Most of the constructor's time would go to finding the type of the columns' names.
        frame = pd.DataFrame(dict(enumerate(columns.values())), copy=False)
        frame.columns = index_of(*columns).view()
        return frame

    def _details(self) -> dict[str, list[Any]]:
        before = np.sqrt(self._prior.diagonal())
        left = self.std() / np.where(before > 0, before, np.inf)
        sources = ["observed" if j in self._observed else "predicted" for j in range(len(left))]
        return {"confidence": (1 - left).clip(0, 1).tolist(), "source": sources}

    def most_uncertain(self, k: int = 10) -> pd.DataFrame:
        """Give the k features with the largest standard deviation: `feature`, `mean`, `std`."""
        stds = self.std()
        top = descending(stds)[:k]
        names = [self.feature_names[j] for j in top]
        return pd.DataFrame({"feature": names, "mean": self.mean()[top], "std": stds[top]})

    def match_score(
        self, task_vector: Any, threshold: float | None = None, level: float = 0.95
    ) -> MatchResult:
        """Estimate a weighted mean of the features.

        Args:
            task_vector: The weights, as a `Task`, a dict by feature or an array. They are divided
                by their absolute sum.
            threshold: Also give the chance that the mean lies above this.
            level: The interval's probability.
        """
        features = self._features
        given = task_vector.weights if isinstance(task_vector, Task) else task_vector
        if isinstance(given, Mapping):
            weights = np.zeros(len(features.names))
            for feature, weight in given.items():
                weights[features.position(feature)] = weight
        else:
            weights = features.vector(given, "task_vector")
        if not math.isfinite(total := np.abs(weights).sum()):
            raise ValueError("the weights must be finite")
        weights /= total or 1
        if features.n_rows is not None and np.count_nonzero(weights) > features.n_rows:
            warn("The interval for a mean of more features than the table has rows is too narrow.")
        score = float(weights @ self.mu)
        std = self._checked().combined_std(weights[None]).item() if total else 0.0
        reach, chance = z_of(level) * std, None
        if threshold is not None and std > 0:
            chance = 0.5 * math.erfc((threshold - score) / std / math.sqrt(2))
        return MatchResult(score, std, score - reach, score + reach, chance)

    def similarity(self, other: ArrayLike) -> float:
        """Give the cosine between `mu` and another vector of the features."""
        return float(cosine(self.mu, self._features.vector(other, "other")))

    def uncertainty_ratio(self, Sigma_0: ArrayLike) -> float:
        """Give the share of the total variance of `Sigma_0` that is left: tr Σ / tr Σ₀."""
        return variance_left(np.sum(self.std() ** 2), Sigma_0)

    def rmse(self, true_vector: ArrayLike) -> float:
        """Give the root mean squared error of `mu` over all features, the observed ones too."""
        return math.sqrt(np.mean(self._errors(true_vector) ** 2))

    def mae(self, true_vector: ArrayLike) -> float:
        """Give the mean absolute error of `mu` over all features, the observed ones too."""
        return float(self._errors(true_vector).mean())

    def _errors(self, truth: ArrayLike) -> Floats:
        return np.abs(self.mu - self._features.vector(truth, "true_vector"))

    def summary(self, true_vector: ArrayLike | None = None) -> dict[str, Any]:
        """Give a dict of counts, spreads and leading features; with `true_vector`, errors too."""
        names, means, stds = self.feature_names, self.mu, self.std()
        hidden = [j for j in descending(means) if j not in self._observed]
        result = {
            "n_features": len(names),
            "n_observed": len(self._observed),
            "n_predicted": len(hidden),
            "mean_std": float(stds.mean()),
            "uncertainty_reduction": float(np.mean(self._details()["confidence"])),
            "top_predicted": [
                {"feature": names[j], "mean": means.item(j), "std": stds.item(j)}
                for j in hidden[:3]
            ],
            "most_uncertain": [
                {"feature": names[j], "std": stds.item(j)} for j in descending(stds)[:3]
            ],
        }
        if true_vector is None:
            return result
        errors = self._errors(true_vector)
        return result | {
            "mae": self.mae(true_vector),
            "rmse": self.rmse(true_vector),
            "max_error": float(errors.max()),
            "cosine_similarity": self.similarity(true_vector),
            "coverage_95": float(np.mean(errors <= 1.96 * stds)),
        }

    def copy(self) -> Self:
        """Give a profile with the same observations, which can go its own way."""
        twin, cached = copy.copy(self), copy.copy(self._cached)
        if cached is not None:
            cached.mean, cached.covariance = cached.mean.copy(), None
        own = {"feature_names": self.feature_names.copy(), "_observed": self._observed.copy()}
        vars(twin).update(own, _cached=cached)
        return twin

    def to_dict(self) -> dict[str, Any]:
        """Give the clipped means, the stds and the observations, but no covariance or prior."""
        names = self.feature_names
        return {
            "feature_names": names.copy(),
            "mean": self.mean().tolist(),
            "std": self.std().tolist(),
            "n_observations": self.n_observations,
            "observed_features": [names[j] for j in sorted(self._observed)],
            "observations": {names[j]: value for j, value in self._observed.items()},
            "noise": self.noise,
        }

    def to_json(self, path: str | os.PathLike[str] | None = None) -> str:
        """Give `to_dict` as JSON text, and also write it to `path` if that is given."""
        text = json.dumps(self.to_dict(), indent=2)
        if path is not None:
            Path(path).write_text(text, encoding="utf-8")
        return text

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], population: Any = None) -> Profile:
        """Restore a profile from `to_dict`, by replaying its observations on `population`.

        Without a population, the saved means and stds are the prior, and no feature informs
        another.
        """
        means, stds = (np.array(data[key], dtype=np.float64) for key in ("mean", "std"))
        names, noise = list(data["feature_names"]), data.get("noise", 1e-06)
        profile: Profile = (
            cls(means, np.diag(stds**2), names, noise)
            if population is None
            else population.profile(noise=noise)
        )
        # JSON turns a label that is a number into text. Either way it is not a position.
        labels = {str(name): j for j, name in enumerate(profile.feature_names)}
        for name, value in data.get("observations", {}).items():
            position = labels.get(str(name))
            position = profile._features.position(str(name)) if position is None else position
            if not _LEAST <= (value := float(value)) <= _MOST:
                profile._check_far_value(position, value)
            profile._observed[position] = value
        if population is None:
            profile.n_observations, profile._posterior().mean = data.get("n_observations", 0), means
            if (stds - profile.std()).max() > _NOTICEABLE:
                warn(
                    "Without population=, the saved observations count twice, so their features' "
                    "intervals are narrower than those that were saved."
                )
            return profile
        profile.n_observations = len(profile._observed)
        is_alike = names == profile.feature_names
        if is_alike and np.abs(profile.mu.clip(0, 1) - means).max() > _NOTICEABLE:
            warn(
                "The replayed means are not the saved ones: the profile came from another table, "
                "or from a prior_entity or prior_mean, which is not saved."
            )
        return profile

    @classmethod
    def from_json(cls, source: str | os.PathLike[str], population: Any = None) -> Profile:
        """Restore a profile from JSON text or from a file, as `from_dict` does."""
        if isinstance(source, str):
            try:
                return cls.from_dict(json.loads(source), population)
            except json.JSONDecodeError:
                pass
        return cls.from_dict(json.loads(Path(source).read_text(encoding="utf-8")), population)

    def __repr__(self) -> str:
        std = self._posterior().prediction.std.mean()
        size = len(self.feature_names)
        return f"Profile(K={size}, n_obs={self.n_observations}, mean_std={std:.4f})"

    def __str__(self) -> str:
        names = [str(name) for name in self.feature_names]
        width, rows = max(map(len, names)), zip(names, self.mu, self.std(), strict=True)
        head = f"{'Skill':<{width}}  {'Mean':>8}  {'± Std':>8}"
        return "\n".join(
            [
                f"Agent Vector ({self.n_observations} observations, {len(names)} skills)",
                head,
                "-" * (width + 20),
                *(f"{name:<{width}}  {mean:8.4f}  {std:8.4f}" for name, mean, std in rows),
            ]
        )
