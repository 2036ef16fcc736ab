"""How large a table may be. Each limit is checked before the memory is taken."""

from __future__ import annotations

MAX_FEATURES = 10_000
MAX_CELLS = 500_000_000
MAX_BYTES = 4 * 2**30

# A file may hold this many label and text columns beside its features.
_SPARE_COLUMNS = 100


def check_size(n_rows: int, n_features: int) -> None:
    """Refuse a table with too many features or cells."""
    if n_features > MAX_FEATURES:
        raise ValueError(f"the table has {n_features:,} features; the limit is {MAX_FEATURES:,}")
    _check_cells(n_rows, n_features)


def check_file_shape(n_rows: int, n_columns: int) -> None:
    """Refuse a file that is too large whichever of its columns turn out to be features."""
    if n_columns > MAX_FEATURES + _SPARE_COLUMNS:
        raise ValueError(
            f"the table has {n_columns:,} columns; the limit is {MAX_FEATURES:,} features"
        )
    _check_cells(n_rows, n_columns)


def check_matrix(n_features: int) -> None:
    """Refuse to build a matrix of features × features that is too large."""
    if n_features > MAX_FEATURES:
        raise ValueError(
            f"a matrix of {n_features:,} × {n_features:,} features would take "
            f"{8 * n_features**2 / 1e9:,.1f} GB; the limit is {MAX_FEATURES:,} features. "
            "Predictions, targets, select and sample need no such matrix. To see a part of it, "
            "fit fewer features with Population.replace(features=...)"
        )


def check_bytes(n_bytes: int) -> None:
    """Refuse a file whose content, decompressed, is too large."""
    if n_bytes > MAX_BYTES:
        raise ValueError(f"the file's content is above the limit of {MAX_BYTES:,} bytes")


def _check_cells(n_rows: int, n_columns: int) -> None:
    if n_rows * n_columns > MAX_CELLS:
        raise ValueError(
            f"the table has {n_rows:,} × {n_columns:,} cells; the limit is {MAX_CELLS:,}"
        )
