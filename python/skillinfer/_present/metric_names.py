"""The several names of one metric, so that each part of the package takes them all."""

from __future__ import annotations

from collections.abc import Collection

_SYNONYMS = (
    ("mae", "mean_absolute_error"),
    ("mse", "mean_squared_error"),
    ("rmse", "root_mean_squared_error"),
    ("r2", "r_squared", "r²", "r^2"),
    ("mape", "mean_absolute_percentage_error"),
)


def known_name(name: str, known: Collection[str]) -> str:
    """The one of `known` that means `name`, in any case and less a "neg_"; else `name` itself."""
    if not isinstance(name, str) or name in known:
        return name
    plain = name.lower().removeprefix("neg_")
    same = next((names for names in _SYNONYMS if plain in names), (plain,))
    return next((each for each in same if each in known), name)
