"""Speed on Linux, as ratios within one run. docs/how-it-works/speed.md describes the method.

python benchmarks/speed.py [DATA] [--release OLD/bin/python] [--peer PEER/bin/python] [--only ROW …]

A row is skipped if it needs an interpreter, or the folder of tables, that is not given.
SKILLINFER_SIMD chooses this build's instruction set.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from pathlib import Path

import numpy as np

import skillinfer
from timing import child_environment, factor_table, race, worker
from workloads import ENTITIES

ALL_METHODS = ["kalman", "knn", "prior", "adaptive"]
CSV_SHAPE = (220_000, 100)


@dataclass(frozen=True)
class Row:
    title: str
    #: "release", "peer", or what the other side is if this build runs it.
    against: str
    #: The name of a function in workloads.py under "workload", and its arguments.
    ours: dict
    #: The other side's, where they differ.
    theirs: dict = field(default_factory=dict)
    pairs: int = 21
    #: Long work has no need of an untimed first call.
    warm_up: bool = True
    #: With more than one, the time is the wall clock's.
    cpus: int = 1
    #: Times are shown for one of this many cases.
    cases: int = 1


def evaluation(**options):
    return {"workload": "evaluation", **options}


def against_release(data, folder):
    long = {"table": [100_000, 30], "n_splits": 1}
    holes = {"data": data, "methods": ["adaptive"]}
    command = {"workload": "command", "folder": str(folder)}
    return {
        "adaptive": Row(
            "O*NET, 10 splits, the default methods and adaptive",
            "release",
            evaluation(methods=ALL_METHODS),
            pairs=7,
        ),
        **{
            f"long-{method}": Row(
                f"100,000 × 30, 1 split (20,000 tested), {method}",
                "release",
                evaluation(**long, methods=[method]),
                pairs=pairs,
                warm_up=False,
            )
            for method, pairs in (("adaptive", 2), ("knn", 3))
        },
        "holes-bfi": Row(
            "bfi with half its cells hidden, 2 splits, adaptive",
            "release",
            evaluation(table="bfi", n_splits=2, **holes),
            pairs=5,
        ),
        "holes-benchpress": Row(
            "BenchPress, 2 splits, adaptive",
            "release",
            evaluation(table="benchpress", n_splits=2, **holes),
            pairs=5,
        ),
        "default": Row(
            "Default O*NET evaluation",
            "release",
            evaluation(),
            pairs=41,
        ),
        "one-adaptive": Row(
            "adaptive profile: ten values and predict()",
            "release",
            {"workload": "profile", "read": "predict", "method": "adaptive"},
            cases=ENTITIES,
        ),
        "one-adaptive-row": Row(
            "adaptive: the mean of a batch of one row",
            "release",
            {"workload": "one_row", "method": "adaptive"},
            cases=ENTITIES,
        ),
        "command-evaluate": Row(
            "skillinfer evaluate, the process",
            "release",
            command | {"name": "evaluate"},
            pairs=5,
        ),
        "command-predict": Row(
            "skillinfer predict MODEL and ten values, the process",
            "release",
            command | {"name": "predict"},
            pairs=11,
        ),
    }


def against_peer():
    profiles = {
        "observe": ("ten times observe and mean(feature)", "mean(feature)"),
        "predict": ("ten values and predict()", "predict"),
        "match": ("ten values and match_score", "match_score"),
        "mean": ("ten values and mean()", "mean"),
    }
    return {
        f"profile-{name}": Row(
            f"kalman profile: {title}",
            "peer",
            {"workload": "profile", "read": read},
            cases=ENTITIES,
        )
        for name, (title, read) in profiles.items()
    } | {
        "peer-default": Row("Default O*NET evaluation", "peer", evaluation(), pairs=3),
        "peer-curve": Row(
            "Default active_learning_curve",
            "peer",
            {"workload": "curve"},
            {"workload": "curve_by_hand"},
            pairs=5,
        ),
    }


def within_this_build(folder):
    threaded = {
        "default": ("O*NET, 100 splits, the default methods", {"n_splits": 100}),
        "adaptive": ("O*NET, 10 splits, with adaptive", {"methods": ALL_METHODS}),
        "long": ("40,000 × 120, 1 split", {"table": [40_000, 120], "n_splits": 1}),
    }
    by_numpy = {
        "onet": ("O*NET, 10 splits", "onet", 10),
        "esco": ("ESCO, 10 splits", "esco", 10),
        "square": ("1,000 × 1,000, 1 split", [1000, 1000], 1),
    }
    return {
        "csv": Row(
            "Reading a 200 MB CSV, {:,} × {}".format(*CSV_SHAPE),
            "read_csv",
            {"workload": "read_csv", "path": str(folder / "large.csv")},
            {"by_pandas": True},
            pairs=5,
            warm_up=False,
        ),
        **{
            f"threads-{name}": Row(
                f"Two threads: {title}",
                "one thread",
                evaluation(**options, n_threads=2),
                {"n_threads": 1},
                pairs=7 if name == "long" else 21,
                cpus=2,
            )
            for name, (title, options) in threaded.items()
        },
        **{
            f"numpy-{name}": Row(
                f"{title}, the default methods",
                "NumPy",
                evaluation(table=table, n_splits=n_splits),
                {"workload": "numpy_evaluation"},
                pairs=3,
            )
            for name, (title, table, n_splits) in by_numpy.items()
        },
        "imputer": Row(
            "knn through pop.predict", "KNNImputer", {"workload": "knn"}, {"by_imputer": True}
        ),
        "product": Row(
            "Means of 100,000 rows that share an observed set",
            "a product",
            {"workload": "shared_observed_set"},
            {"by_product": True},
            pairs=7,
        ),
    }


def write_csv(path):
    """A label and scores of six decimals in each row."""
    line = ",".join(["%.6f"] * CSV_SHAPE[1])
    with path.open("w") as file:
        print("name", *(f"score {j}" for j in range(CSV_SHAPE[1])), sep=",", file=file)
        for i, row in enumerate(factor_table(*CSV_SHAPE).to_numpy()):
            print(f"entity {i}", line % tuple(row.tolist()), sep=",", file=file)


def side(row, settings, python, seed):
    environment = child_environment(is_other_python=bool(python))
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # or a checkout is compiled at every start
    if python and environment.get("SKILLINFER_SIMD") == "avx512":
        environment["SKILLINFER_SIMD"] = "avx2"  # the release has nothing wider
    arguments = settings | {"seed": seed}
    script = Path(__file__).with_name("workloads.py")
    command = [python or sys.executable, script, arguments.pop("workload"), json.dumps(arguments)]
    # Every call uses as many threads as its process has CPUs.
    return worker(command, environment, sorted(os.sched_getaffinity(0))[-row.cpus :])


def measure(name, row, python, seed):
    with (
        side(row, row.ours, None, seed) as mine,
        side(row, row.ours | row.theirs, python, seed) as other,
    ):
        ours, theirs = race(mine, other, row.pairs, warm_up=row.warm_up)
    clock = "cpu" if row.cpus == 1 else "wall"
    ratios = theirs[clock] / ours[clock]
    times = "".join(f"{each[clock].median() * 1000 / row.cases:11.3f}" for each in (ours, theirs))
    spread = f"{ratios.median():.2f} ({ratios.min():.2f} to {ratios.max():.2f})"
    print(f"{name:<18}{row.title:<54}{row.against:<11}{times}  {spread}")
    if row.against == "itself" and abs(ratios.median() - 1) > 0.05:
        print(f"{'':<18}That is outside 1 ± 0.05, so this run is too noisy to use.")
    if name == "csv":
        added = [each["megabytes"][0] for each in (ours, theirs)]
        print(f"{'':<18}added peak memory: {added[0]:.0f} MB and {added[1]:.0f} MB", end=", ")
        print(f"{added[0] / added[1]:.2f} times as much")
    if row.against in ("release", "peer", "NumPy"):
        show_scores(ours["scores"][0], theirs["scores"][0])
    if row.cpus > 1 and json.dumps(ours["scores"][0]) != json.dumps(theirs["scores"][0]):
        sys.exit("the scores depend on the number of threads")
    sys.stdout.flush()


def show_scores(ours, theirs):
    for method, scores in theirs.items():
        both = ((metric, ours[method][metric], value) for metric, value in scores.items())
        texts = [
            f"{m} {a:.5f} and {b:.5f} ({a / b - 1:+.2%})" for m, a, b in both if np.isfinite(b)
        ]
        print(f"{'':<18}{method}: {', '.join(texts).replace('calibration_', '')}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", help="the folder that holds bfi and BenchPress")
    parser.add_argument("--release", metavar="PYTHON", help="of an environment with version 0.1")
    parser.add_argument("--peer", metavar="PYTHON", help="of the peer's environment")
    parser.add_argument("--only", nargs="+", metavar="ROW", help="names, or such as 'profile-*'")
    parser.add_argument("--pairs", type=int, metavar="N", help="of turns, for every row")
    parser.add_argument("--seed", type=int, default=2026, help="0 to 9 were used in development")
    options = parser.parse_args()
    if options.pairs is not None and options.pairs < 1:
        parser.error("--pairs must be at least 1")
    start = time.perf_counter()
    pythons = {"release": options.release, "peer": options.peer}
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        control = Row("Default O*NET evaluation", "itself", evaluation(), pairs=41)
        rows = {"control": control} | against_release(options.data, folder)
        rows |= against_peer() | within_this_build(folder)
        patterns = options.only or ["*"]
        if unknown := [each for each in patterns if not any(fnmatch(n, each) for n in rows)]:
            parser.error(f"no row is called {unknown[0]}: there are {', '.join(rows)}")
        print(f"Instruction set: {skillinfer.instruction_set}. Seed: {options.seed}.")
        print(f"{'row':<18}{'work':<54}{'against':<11}{'ours, ms':>11}{'theirs, ms':>11}", end="  ")
        print("times as fast")
        for name, row in rows.items():
            if not any(fnmatch(name, each) for each in patterns):
                continue
            if pythons.get(row.against, "") is None or row.ours.get("data", "") is None:
                print(f"{name:<18}skipped: it needs --{row.against}", end="")
                print(" and DATA" if "data" in row.ours else "")
            elif row.cpus > len(os.sched_getaffinity(0)):
                print(f"{name:<18}skipped: it needs {row.cpus} CPUs")
            else:
                if name == "csv":
                    write_csv(Path(row.ours["path"]))
                timed = replace(row, pairs=options.pairs or row.pairs)
                measure(name, timed, pythons.get(row.against), options.seed)
    print(f"That took {(time.perf_counter() - start) / 60:.1f} minutes.")


if __name__ == "__main__":
    main()
