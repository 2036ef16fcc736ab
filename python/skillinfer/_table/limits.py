"""How large a table may be. Each limit is checked before the memory is taken."""

from __future__ import annotations

from collections.abc import Hashable

from skillinfer._native import core

MAX_FEATURES = 10_000
MAX_WIDE_FEATURES = 200_000
MAX_CELLS = 500_000_000
MAX_BYTES = 4 * 2**30
MAX_VALUE = 1e150  # its square, summed over any table, is still finite

# A file may hold this many label and text columns, and as many title rows, beside its scores.
_SPARE = 100


def check_size(n_rows: int, n_features: int) -> None:
    """Refuse a table with too many features or cells."""
    _check_width(n_rows, n_features, 0, "features")
    check_cells(n_rows, n_features)


def check_file_shape(n_rows: int, n_columns: int) -> None:
    """Refuse a file that is too large whichever of its rows and columns turn out to be scores."""
    _check_width(n_rows, n_columns, _SPARE, "columns")
    check_cells(n_rows, n_columns)


def check_matrix(n_features: int) -> None:
    """Refuse to build a matrix of features × features that is too large."""
    if n_features > MAX_FEATURES:
        raise ValueError(
            f"a matrix of {n_features:,} × {n_features:,} features would take "
            f"{8 * n_features**2 / 1e9:,.1f} GB; the limit is {MAX_FEATURES:,} features. "
            "predict, match_score, select and sample work from a table without it. For a smaller "
            "one, keep some features with Population.replace(features=...)"
        )


def check_bytes(n_bytes: int) -> None:
    """Refuse a file whose content, decompressed, is too large."""
    if n_bytes > MAX_BYTES:
        raise ValueError(f"the file's content is above the limit of {MAX_BYTES:,} bytes")


def check_value(value: float, feature: Hashable, place: str) -> None:
    """Refuse a given value that is too large to compute with."""
    if abs(value) > MAX_VALUE:
        raise ValueError(f"{feature!r} is {value:g}{place}; the limit is ±{MAX_VALUE:g}")


def _check_width(n_rows: int, width: int, spare: int, unit: str) -> None:
    if width > MAX_WIDE_FEATURES + spare:
        raise ValueError(
            f"the table has {width:,} {unit}; the limit is {MAX_WIDE_FEATURES:,} features"
        )
    if width > MAX_FEATURES + spare and not core.is_wide(max(n_rows - spare, 1), width):
        raise ValueError(
            f"the table has {width:,} {unit} and {n_rows:,} rows; the limit is {MAX_FEATURES:,} "
            f"features, or {MAX_WIDE_FEATURES:,} for a wide table, which has at least 3 a row"
        )


def check_cells(n_rows: int, n_columns: int) -> None:
    """Refuse a table, a batch or a result with too many cells."""
    if n_rows * n_columns > MAX_CELLS:
        raise ValueError(
            f"the table has {n_rows:,} × {n_columns:,} cells; the limit is {MAX_CELLS:,}"
        )
