"""Hold `skillinfer.compat` against the package whose API it gives, as a black box, and time both.

    python benchmarks/compat.py --peer PEER/bin/python

Both make the calls of compat_calls.py. It exits with 1 if a type, a label, a signature or a kind of
exception differs, if numbers differ by more than 0.005, or if the peer has a public name that no
call used. Timing needs Linux.
"""

import argparse
import ast
import importlib
import inspect
import json
import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import compat_calls
import timing

TOLERANCE = 0.005
PACKAGES = {"peer": "skillinfer", "ours": "skillinfer.compat"}
WORKS = {
    "control": "This layer against itself: ten values and `predict()`",
    "observe": "A profile and ten times `observe`",
    "observe-mean": "Ten times `observe` and `mean(feature)`",
    "observe-std": "Ten times `observe` and `std(feature)`",
    "one-mean": "One value and `mean()`",
    "mean": "Ten values and `mean()`",
    "std": "Ten values and `std()`",
    "predict": "Ten values and `predict()`",
    "predict-one": "Ten values and `predict(feature)`",
    "match": "Ten values and `match_score`",
    "rank": "`rank_agents` of 50 profiles that it has ranked before",
    "evaluate": "Default `held_out_evaluation`",
}


def percent_table(seed):
    rng = np.random.default_rng(seed)
    cells = 55 + rng.normal(size=(150, 3)) @ rng.normal(0, 7, (3, 12)) + rng.normal(0, 4, (150, 12))
    names = [f"test {j}" for j in range(12)]
    return pd.DataFrame(cells.clip(0, 100).round(2), [f"model {i}" for i in range(150)], names)


def plain(value):
    """A result as JSON: its type's name, and then what it holds."""
    kind = type(value).__name__
    if isinstance(value, pd.DataFrame):
        cells = [plain(column.to_numpy()) for _, column in value.items()]
        return [kind, *map(plain, value.axes), list(map(str, value.dtypes)), cells]
    if isinstance(value, pd.Series):
        return [kind, str(value.name), plain(value.index), plain(value.to_numpy())]
    if isinstance(value, pd.Index):
        return [str(value.name), list(map(repr, value))]
    if isinstance(value, np.ndarray):
        cells = value.ravel().tolist()
        is_float = value.dtype.kind == "f"
        return [kind, str(value.dtype), str(value.shape), cells if is_float else repr(cells)]
    if isinstance(value, dict):
        return [kind, list(map(repr, value)), list(map(plain, value.values()))]
    if isinstance(value, (list, tuple)):
        return [kind, list(map(plain, value))]
    if isinstance(value, float):
        return [kind, float(value)]
    return [kind, len(value.axes) if kind == "Figure" else repr(value)]


def gap(ours, theirs):
    """The largest difference between numbers; ValueError for any other difference."""
    if isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        return max(map(gap, ours, theirs), default=0.0)
    if ours == theirs or (ours != ours and theirs != theirs):
        return 0.0
    if isinstance(ours, float) and isinstance(theirs, float) and abs(ours - theirs) <= TOLERANCE:
        return abs(ours - theirs)
    raise ValueError(f"ours has {ours!r:.200}, and the peer {theirs!r:.200}")


def public_names(s):
    """Each with its parameters and their defaults, or None. Imports of others' are left out."""

    def is_own(thing):
        home = thing.__name__ if inspect.ismodule(thing) else getattr(thing, "__module__", "")
        return home.startswith("skillinfer")

    def parameters(thing):
        if not callable(thing):
            return None
        found = inspect.signature(thing).parameters.values()
        return [str(each.replace(annotation=each.empty)) for each in found]

    def members(thing):
        return [(name, getattr(thing, name)) for name in dir(thing) if name[0] != "_"]

    names = {name: parameters(each) for name, each in members(s) if is_own(each)}
    for part in ("datasets", "validation", "visualization"):
        own = [(name, each) for name, each in members(getattr(s, part)) if is_own(each)]
        names |= {f"{part}.{name}": parameters(each) for name, each in own}
    pop = s.Population.from_dataframe(percent_table(0))
    for thing in (pop, pop.profile(), s.Skill("a"), s.Task({}), pop.profile().match_score({0: 1})):
        own = [(name, each) for name, each in members(thing) if not hasattr(tuple, name)]
        names |= {f"{type(thing).__name__}.{name}": parameters(each) for name, each in own}
    return names


class Recorded(ast.NodeTransformer):
    """Turns `x.name` into `use(x, "name")`."""

    def visit_Attribute(self, node):
        arguments = [self.visit(node.value), ast.Constant(node.attr)]
        return ast.Call(ast.Name("use", ast.Load()), arguments, [])


def drive(s, seed, folder):
    """Each call's result or kind of exception, and the names that the calls reached."""
    import matplotlib.pyplot as plt

    results, used = {}, set()

    def use(owner, name):
        is_named = inspect.ismodule(owner) or inspect.isclass(owner)
        title = (owner if is_named else type(owner)).__name__.rpartition(".")[2]
        used.add(name if owner is s else f"{title}.{name}")
        return getattr(owner, name)

    def run(title, calls):
        for number, call in enumerate(calls.strip().splitlines(), 1):
            tree = ast.fix_missing_locations(Recorded().visit(ast.parse(call, mode="eval")))
            try:
                result = plain(eval(compile(tree, title, "eval"), scope))
            except NameError:  # a fault of the calls, which both sides would share
                sys.exit(f"{title}: this call uses an unknown name: {call}")
            except Exception as error:
                result = ["raises", type(error).__name__]
            results[f"{title} {number}: {call}"] = result
            plt.close("all")

    def saved_by_peer(profile):
        """The peer runs first."""
        if not (path := folder / f"{title}.json").exists():
            profile.to_json(str(path))
        return str(path)

    scope = {"s": s, "np": np, "pd": pd, "plt": plt, "json": json, "Path": Path, "seed": seed}
    scope |= {"use": use, "saved_by_peer": saved_by_peer, "P": s.Population.from_dataframe}
    scope["widths"] = lambda figure: np.sort([bar.get_width() for bar in figure.axes[0].patches])
    scope["dots"] = lambda figure: np.vstack(
        [each.get_offsets().data for each in figure.axes[0].collections]
    )
    rng, onet, percent = np.random.default_rng(seed), s.datasets.onet().matrix, percent_table(seed)
    for title, table, is_scaled in (
        ("O-NET", onet, False),
        ("percent, not scaled", percent, False),
        ("percent", percent, True),
    ):
        pop = s.Population.from_dataframe(table, is_scaled)
        e, truth = (row := pop.matrix.iloc[rng.integers(len(table))]).name, row.to_numpy()
        seen = row.iloc[3 + rng.choice(len(row) - 3, 4, replace=False)].to_dict()
        scope |= dict(zip("abc", table.columns, strict=False), is_scaled=is_scaled)
        scope |= {"table": table, "pop": pop, "e": e, "truth": truth, "seen": seen}
        run(title, compat_calls.ON_EACH_TABLE)
    run("once", compat_calls.ONCE)
    run("deliberate", compat_calls.DELIBERATE)
    return {"results": results, "used": sorted(used), "names": public_names(s)}


def work_of(s, name, seed):
    """Profiles are timed over 50 rows of O*NET, each with ten features of its own."""
    pop, rng = s.datasets.onet(), np.random.default_rng(seed)
    rows = [pop.matrix.iloc[i] for i in rng.choice(len(pop.matrix), 50, replace=False)]
    cases = [row.iloc[rng.choice(len(row), 10, replace=False)].to_dict() for row in rows]
    task, target = dict.fromkeys(pop.feature_names[:5], 1.0), pop.feature_names[0]
    agents = {i: pop.profile().observe_many(case) for i, case in enumerate(cases)}

    def steps(case, read):
        profile = pop.profile()
        for feature, value in case.items():
            profile.observe(feature, value)
            if read:
                getattr(profile, read)(target)

    if name == "rank":
        return lambda: s.rank_agents(task, agents, 0.5)
    if name == "evaluate":
        return lambda: s.validation.held_out_evaluation(pop)
    one = {
        "observe": lambda case: steps(case, None),
        "observe-mean": lambda case: steps(case, "mean"),
        "observe-std": lambda case: steps(case, "std"),
        "one-mean": lambda case: pop.profile().observe(*next(iter(case.items()))).mean(),
        "mean": lambda case: pop.profile().observe_many(case).mean(),
        "std": lambda case: pop.profile().observe_many(case).std(),
        "predict": lambda case: pop.profile().observe_many(case).predict(),
        "predict-one": lambda case: pop.profile().observe_many(case).predict(target),
        "match": lambda case: pop.profile().observe_many(case).match_score(task, 0.5),
    }["predict" if name == "control" else name]
    return lambda: [one(case) for case in cases]


def command(options, side, *more):
    python = options.peer if side == "peer" else sys.executable
    return [python, Path(__file__).resolve(), "--side", side, "--seed", str(options.seed), *more]


def environment(side):
    return timing.child_environment(is_other_python=side == "peer") | {"MPLBACKEND": "Agg"}


def differences(options):
    found = {}
    check = [options.peer, "-c", "import pyarrow"]
    lacks_parquet = subprocess.run(check, env=environment("peer"), capture_output=True).returncode
    with tempfile.TemporaryDirectory() as folder:
        for side in PACKAGES:
            (home := Path(folder, side)).mkdir()
            call = command(options, side)
            subprocess.run(call, cwd=home, env=environment(side), check=True)
            found[side] = json.loads((home / "found.json").read_text())
    peer, ours = found["peer"], found["ours"]
    faults = [f"no call uses {name}" for name in peer["names"] if name not in peer["used"]]
    for name, parameters in peer["names"].items():
        if (own := ours["names"].get(name, "no such name")) != parameters:
            faults.append(f"{name}: ours has {own}, and the peer {parameters}")
    gaps, n_deliberate = {}, 0
    for call, result in peer["results"].items():
        if lacks_parquet and "parquet" in call:
            faults.append(f"not compared, since the peer has no pyarrow: {call}")
            continue
        is_deliberate = call.startswith("deliberate")
        n_deliberate += is_deliberate
        kind, *details = ours["results"][call]
        if is_deliberate and kind == "raises" and details[0] != "ValueError":
            faults.append(f"{call}\n    raises {details[0]}")
        try:
            gaps[call] = gap(ours["results"][call], result)
            faults += [f"{call}\n    no longer differs"] if is_deliberate else []
        except ValueError as error:
            faults += [] if is_deliberate else [f"{call}\n    {error}"]
    raising = [call for call in gaps if peer["results"][call][0] == "raises"]
    for fault in faults:
        print(fault)
    print(
        f"{len(peer['names'])} public names and {len(peer['results'])} lines of calls, of which "
        f"{len(raising)} raise and {n_deliberate} differ on purpose: {len(faults)} mismatches."
    )
    for call in sorted(gaps, key=gaps.get, reverse=True)[: options.largest]:
        print(f"  a gap of {gaps[call]:.1e} in {call}")
    if options.raising:
        print(*(f"{peer['results'][call][1]}: {call}" for call in raising), sep="\n")
    return faults


def race(options):
    cpu = {max(os.sched_getaffinity(0))}
    print("\n| work | times as fast as the peer |\n|---|---|")
    for name in options.only or WORKS:
        ours, theirs = (
            timing.worker(command(options, side, "--work", name), environment(side), cpu)
            for side in ("ours", "ours" if name == "control" else "peer")
        )
        with ours as our_turn, theirs as their_turn:
            pairs = 3 if name == "evaluate" else options.pairs
            mine, other = timing.race(our_turn, their_turn, pairs)
        low, middle, high = (other["cpu"] / mine["cpu"]).quantile([0, 0.5, 1])
        print(f"| {WORKS[name]} | {middle:.2f} ({low:.2f} to {high:.2f}) |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--peer", type=os.path.abspath, help="the Python that has the peer")
    parser.add_argument("--seed", type=int, default=2026, help="0 to 9 were used in development")
    parser.add_argument("--part", choices=["calls", "speed"], help="by default both")
    parser.add_argument("--only", nargs="+", choices=WORKS, help="time only these")
    parser.add_argument("--pairs", type=int, default=11, help="of turns, for each time")
    parser.add_argument("--largest", type=int, default=6, help="how many gaps to show")
    parser.add_argument("--raising", action="store_true", help="list the calls that raise")
    parser.add_argument("--side", choices=PACKAGES, help=argparse.SUPPRESS)
    parser.add_argument("--work", choices=WORKS, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.side:
        warnings.simplefilter("ignore")
        s = importlib.import_module(PACKAGES[options.side])
        if options.work:
            return timing.serve(work_of(s, options.work, options.seed), lambda _: None)
        found = drive(s, options.seed, Path.cwd().parent)
        Path("found.json").write_text(json.dumps(found))
        return 0
    if options.peer is None:
        parser.error("--peer is required")
    faults = [] if options.part == "speed" else differences(options)
    if options.part != "calls":
        race(options)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
