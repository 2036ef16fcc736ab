"""Record what the installed release stores, and what it answers, for later releases to match.

    python tests/storage/record_fixtures.py

It writes fixtures/VERSION, and uses only names that every release has.
"""

import json
import pickle
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge

import skillinfer
from skillinfer import Population, Study, validation
from skillinfer.sklearn import ProfileImputer

METHODS = ("adaptive", "kalman", "knn", "prior")
#: Each checkpoint's function and arguments, on the model "holed".
RUNS = {
    "scores": ("held_out_evaluation", {"frac_observed": [0.2, 0.5], "methods": METHODS}),
    "cells": ("held_out_predictions", {"methods": ["kalman", "adaptive"], "groups": "family"}),
    "curve": ("selection_curve", {"n_steps": 2, "method": "adaptive"}),
    "baselines": ("held_out_evaluation", {}),
}
N_SPLITS = 3


def scores(n, k, seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n, 2)) @ rng.normal(0.6, 0.5, (2, k)) + rng.normal(0, 0.4, (n, k))
    # Object labels, which every supported pandas can unpickle.
    labels = (pd.Index([f"{p}{i}" for i in range(m)], object) for p, m in (("e", n), ("f", k)))
    return pd.DataFrame(values, *labels)


def hide(frame, shares, seed):
    return frame.mask(np.random.default_rng(seed).random(frame.shape) < shares)


def tables():
    """For each kind: a table whose last 40 rows are the queries, and the population's options."""
    ratings = (scores(240, 8, 1) + 3).round().clip(1, 5)
    ratings[["f6", "f7"]] = (ratings[["f6", "f7"]] > 3).astype(float)
    yield "discrete", ratings, {}
    yield "wide", scores(60, 66, 2), {}
    yield "long", np.sin(scores(1540, 4, 3)), {"covariance": "sample"}
    yield "bounded", 100 / (1 + np.exp(-scores(120, 7, 4))), {"bounds": (0, 100)}
    holed = hide(scores(100, 7, 5) * [1, 2, 5, 10, 50, 1, 1], 0.3, 5)
    family = pd.Series([f"g{i // 4}" for i in range(100)], holed.index, object, "family").to_frame()
    family.columns = family.columns.astype(object)
    yield "holed", holed, {"normalize": True, "attributes": family, "bounds": {"f0": (-9, None)}}


def problem():
    """The data of the study whose ledger is kept."""
    table = scores(120, 4, 6).round(3)
    return table.iloc[:, 1:], table["f0"]


def record_models(folder):
    for name, table, options in tables():
        pop = Population.from_dataframe(table[:-40], **options)
        queries = hide(table[-40:], np.linspace(0.1, 1, 40)[:, None], 0)
        arrays = {"table": pop.matrix, "queries": queries}
        for method in METHODS:
            shown = pop.predict(queries, 0.9, method=method)
            parts = ("mean", "std", "ci_lower") if method in METHODS[:2] else ("mean",)
            arrays[method] = [getattr(shown, part) for part in parts]
        pop.save(folder / f"{name}.skillinfer")
        np.savez_compressed(folder / f"{name}.npz", **arrays)
    (folder / "population.pickle").write_bytes(pickle.dumps(pop, 4))
    imputer = ProfileImputer(normalize=True).fit(pop.matrix.to_numpy())
    (folder / "imputer.pickle").write_bytes(pickle.dumps(imputer, 4))
    np.save(folder / "imputed.npy", imputer.transform(queries.to_numpy()))
    return pop


def record_profiles(folder, pop):
    means = {}
    for method in METHODS:
        profile = pop.profile("e1", noise={"f2": 0.7}, method=method)
        profile.observe("f2", 3.0).observe("f0", 0.5).observe("f0", 0.8, 0.3)
        profile.to_json(folder / f"profile-{method}.json")
        if method == "adaptive":
            profile.mean()
            (folder / "profile.pickle").write_bytes(pickle.dumps(profile, 4))
        means[method] = profile.observe("f3", -4.0).mean().tolist()
    return means


def record_checkpoints(folder, pop):
    for name, (function, options) in RUNS.items():
        run = getattr(validation, function)
        rows = run(pop, n_splits=N_SPLITS, checkpoint=folder / f"checkpoint-{name}", **options)
        np.save(folder / f"checkpoint-{name}.npy", rows.select_dtypes("number").to_numpy(float))


def record_ledger(folder):
    study = Study(*problem(), ledger=folder / "ledger.json")
    study.compare({"ridge": Ridge(), "stiff": Ridge(500)}).worst()
    return {"final": study.final().to_dict(), "checklist": study.checklist().table.to_dict("list")}


def record_interview(folder):
    command = [sys.executable, "-m", "skillinfer", "interview", "bounded.skillinfer", "--json"]
    command += ["--method", "kalman", "--state", "interview.json"]
    replies = "61.5\nskip\n40\n"
    output = subprocess.check_output(
        command, input=replies, text=True, cwd=folder, stderr=subprocess.DEVNULL
    )
    facts = json.loads(output)
    return {key: facts[key] for key in ("observed", "skipped", "uncertainty_left", "predictions")}


def main():
    warnings.simplefilter("ignore", skillinfer.DataWarning)
    folder = Path(__file__).parent / "fixtures" / skillinfer.__version__
    folder.mkdir()
    pop = record_models(folder)
    record_checkpoints(folder, pop)
    expected = {
        "profiles": record_profiles(folder, pop),
        "ledger": record_ledger(folder),
        "interview": record_interview(folder),
    }
    (folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    main()
