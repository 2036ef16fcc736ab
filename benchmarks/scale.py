"""Time and peak memory of one split as a table grows. Each point runs in a process of its own.

python benchmarks/scale.py [--plot docs/how-it-works/scale.png]
"""

import argparse
import multiprocessing
import time
import warnings
from concurrent.futures import ProcessPoolExecutor

import pandas as pd

import skillinfer
from skillinfer import validation
from timing import factor_table, peak_megabytes

ROWS = {"kalman+prior": 10_000, "knn": 1_000, "adaptive": 1_000}
GROWTH = {"base": (1, 1), "10× rows": (10, 1), "100× rows": (100, 1), "10× features": (1, 10)}


def measure(method, rows, features):
    """The peak includes the caller's DataFrame, the population's own copy, and the result."""
    warnings.simplefilter("ignore", skillinfer.DataWarning)
    options = {"n_splits": 1, "methods": method.split("+"), "n_threads": 1}
    validation.held_out_evaluation(
        skillinfer.Population.from_dataframe(factor_table(30, 9)), **options
    )
    before = peak_megabytes()
    table = factor_table(rows, features)
    pop = skillinfer.Population.from_dataframe(table)
    start = time.perf_counter()
    result = validation.held_out_evaluation(pop, **options)
    return {
        "seconds": time.perf_counter() - start,
        "peak MB": peak_megabytes() - before,
        "table MB": table.size * 8 / 1e6,
        "result MB": result.memory_usage(deep=True).sum() / 1e6,
    }


def plot(table, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.6), layout="constrained")
    for ax, measured in zip(figure.subplots(1, 2), ("seconds", "peak MB"), strict=True):
        for method, points in table.groupby("method", sort=False):
            (line,) = ax.loglog(points["table MB"][:3], points[measured][:3], "o-", label=method)
            wide = points.iloc[[0, 3]]
            ax.loglog(wide["table MB"], wide[measured], "s:", color=line.get_color(), markevery=[1])
        ax.set(xlabel="table MB (solid: more rows; dotted: more features)", ylabel=measured)
        ax.grid(alpha=0.3)
    figure.axes[0].legend()
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", help="write a picture here")
    path, points = parser.parse_args().plot, []
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        for method, base in ROWS.items():
            for more_rows, more_features in GROWTH.values():
                shape = {
                    "method": method,
                    "rows": base * more_rows,
                    "features": 100 * more_features,
                }
                points.append(shape | pool.submit(measure, **shape).result())
                print(".", end="", flush=True)
    table = pd.DataFrame(points)
    print(f"\n{table.round(3).to_string(index=False)}")
    if path:
        plot(table, path)


if __name__ == "__main__":
    main()
