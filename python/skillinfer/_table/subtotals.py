"""Columns that are, but for rounding, a mean or a sum of some of the others."""

from __future__ import annotations

import numpy as np

from skillinfer._support.arrays import Floats, Ints
from skillinfer._table.precision import distinct_counts, rounding_steps

MOST_COMPARED = 300
_FEWEST_ROWS = 8
_FEWEST_VALUES = 5
_SPARE_ROWS = 10
_WINDOWS = (64, 32, 16, 8)
#: Of a column's variance. Coarse rounding must not excuse more than this.
_MOST_UNEXPLAINED = 0.05**2
_MOST_SOLVED = 40


def find_subtotals(values: Floats) -> dict[int, list[int]]:
    """The position of each subtotal, and of its parts.

    Regression finds any weights, but needs more complete rows than columns. So plain means and
    sums of neighbours are tried first, and then a short or holed table is taken in windows.
    """
    left = np.flatnonzero(distinct_counts(values) > 1)
    if not 3 <= len(left) <= MOST_COMPARED or len(values) < _FEWEST_ROWS:
        return {}
    steps, found = rounding_steps(values), dict[int, list[int]]()

    def take(columns: Ints, subtotals: dict[int, list[int]]) -> Ints:
        found.update({int(columns[j]): columns[parts].tolist() for j, parts in subtotals.items()})
        return left[~np.isin(left, list(found))]

    # A total's parts become neighbours once the subtotals between them are gone.
    while len(left) > 2 and (runs := _over_runs(values[:, left], steps[left])):
        left = take(left, runs)
    for width in (len(left), *(each for each in _WINDOWS if each < len(left))):
        starts = [*range(0, len(left) - width, max(width // 2, 1)), max(len(left) - width, 0)]
        was_enough = True
        for window in [left[start : start + width] for start in starts]:
            columns = window[np.isin(window, left)]
            complete = values[np.ix_(~np.isnan(values[:, columns]).any(axis=1), columns)]
            if len(complete) >= len(columns) + _SPARE_ROWS:
                left = take(columns, _by_regression(complete, steps[columns]))
            else:
                was_enough = False
        if was_enough:
            break
    return dict(sorted(found.items()))


def _over_runs(values: Floats, steps: Floats) -> dict[int, list[int]]:
    """Means and sums of adjacent columns, which pass over empty cells as a spreadsheet's do."""
    is_real, width = ~np.isnan(values), values.shape[1]
    sums, counts = (np.pad(np.nancumsum(x, axis=1), ((0, 0), (1, 0))) for x in (values, is_real))
    starts, stops = np.triu_indices(width + 1, 2)
    distinct, stds, step = distinct_counts(values), np.nanstd(values, axis=0), np.median(steps)
    support = is_real.sum(axis=0)
    # Items of a short scale equal one another's mean by chance, so they need more rows.
    needed = np.where(distinct > _FEWEST_VALUES, _FEWEST_ROWS, 2 * _FEWEST_ROWS)
    found: dict[int, list[int]] = {}
    for j in np.flatnonzero((distinct >= _FEWEST_VALUES) & (support >= needed)).tolist():
        rows, is_apart = np.flatnonzero(is_real[:, j]), (stops <= j) | (starts > j)
        for is_mean in (True, False):
            a, b = starts[is_apart], stops[is_apart]
            for row in rows:
                total, n = (
                    sums[row][b] - sums[row][a],
                    np.maximum(counts[row][b] - counts[row][a], 1),
                )
                rounding = 0.501 * (steps[j] + step * (1 if is_mean else n))
                gap = np.abs(values[row, j] - (total / n if is_mean else total))
                fits = gap <= np.minimum(rounding, 0.1 * stds[j])
                a, b = a[fits], b[fits]
                if not len(a):
                    break
            for start, stop in sorted(zip(a, b, strict=True), key=lambda run: run[1] - run[0]):
                pooled = np.count_nonzero(counts[rows, stop] - counts[rows, start] > 1)
                # Of columns that each follow from the others, one must stay.
                if pooled >= needed[j] and not any(
                    j in found.get(k, ()) for k in range(start, stop)
                ):
                    found.setdefault(j, list(range(start, stop)))
    return found


def _by_regression(values: Floats, steps: Floats) -> dict[int, list[int]]:
    """Of a relation among standardised columns, the total has the largest weight.

    So it is the one that the others explain best. It is set aside, and the search goes on.
    """
    stds, distinct = values.std(axis=0), distinct_counts(values)
    basis, n = np.flatnonzero(distinct > 1), len(values)
    stds[distinct < 2] = 1
    z, rounding = (values - values.mean(axis=0)) / stds, (steps / stds) ** 2 / 12
    correlation = z.T @ z / n

    def is_explained(j: int, parts: Ints, weights: Floats) -> bool:
        freedom = n - 1 - np.count_nonzero(weights)
        unexplained = np.sum((z[:, j] - z[:, parts] @ weights) ** 2) / freedom
        expected = rounding[j] + weights**2 @ rounding[parts]
        return bool(unexplained <= min(2 * expected + 1e-12, _MOST_UNEXPLAINED))

    derived: list[int] = []
    while len(basis) > 2 and len(derived) < _MOST_SOLVED:
        precision = np.linalg.inv(correlation[np.ix_(basis, basis)] + 1e-10 * np.eye(len(basis)))
        best = int(precision.diagonal().argmax())
        weights = -np.delete(precision[best], best) / precision[best, best]
        if not is_explained(basis[best], np.delete(basis, best), weights):
            break
        derived.append(int(basis[best]))
        basis = np.delete(basis, best)

    found = {}
    for j in derived:
        for weights in _plausible_weights(z[:, basis], z[:, j], stds[basis]):
            parts = basis[np.abs(weights) > 0.02 * np.abs(weights).max()]
            if distinct[j] >= _FEWEST_VALUES and len(parts) > 1 and is_explained(j, basis, weights):
                found[j] = parts.tolist()
    return found


def _plausible_weights(z: Floats, total: Floats, stds: Floats) -> tuple[Floats, Floats]:
    """The best that are not negative; and the best of one size, as with reversed items."""
    from scipy.optimize import nnls

    free = np.linalg.lstsq(z, total, rcond=None)[0] / stds
    keyed = np.sign(free) * (np.abs(free) > np.abs(free).max() / 2) * stds
    size = np.linalg.lstsq((z @ keyed)[:, None], total, rcond=None)[0]
    return nnls(z, total, maxiter=100 * len(stds))[0], keyed * size
