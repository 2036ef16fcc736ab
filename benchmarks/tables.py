"""The public tables that the benchmarks read from a folder.

docs/how-it-works/accuracy.md names the sources.
"""

from __future__ import annotations

import argparse
import warnings
from functools import cache
from pathlib import Path

import pandas as pd

import skillinfer
from skillinfer.io import read_features

#: Each table's file, and the column of its `_meta` file that names an entity's family.
TABLES = {
    "onet": None,
    "esco": None,
    "llm_mmlu_subjects": "Family",
    "llm_v2_subtasks": "Family",
    "openllm_v1": "organisation",
    "timm": "family",
    "bfi": None,
}
#: Right and wrong answers to single questions.
ITEM_TABLES = ["arc_challenge", "helm_lite", "openllm_v2"]

Row = dict[str, object]


def arguments(description: str | None, *, data: bool = True) -> argparse.ArgumentParser:
    warnings.simplefilter("ignore", skillinfer.DataWarning)
    parser = argparse.ArgumentParser(description=description)
    if data:
        parser.add_argument("data", type=Path, help="the folder that holds the tables")
    parser.add_argument("--seed", type=int, default=2026, help="0 to 9 were used in development")
    return parser


def load(folder: Path, name: str, *, normalize: bool = True) -> skillinfer.Population:
    """Only the bundled tables declare bounds."""
    if name in ("onet", "esco"):
        table = getattr(skillinfer.datasets, name)().matrix
        return skillinfer.Population.from_dataframe(table, normalize, bounds=(0, 1))
    table = pd.read_csv(folder / f"{name}.csv", index_col=0)
    meta = pd.read_csv(folder / f"{name}_meta.csv").set_axis(table.index)
    return skillinfer.Population.from_dataframe(table, normalize, attributes=meta)


def benchpress(folder: Path) -> tuple[pd.DataFrame, dict[str, tuple[float, float]]]:
    scores = pd.read_csv(folder / "benchpress_scores.csv", index_col=0)
    return scores, read_features(folder / "benchpress_features.csv").bounds


def benchpress_folds(folder: Path) -> list[pd.DataFrame]:
    """For each published fold, True at the cells that it hides."""
    scores = benchpress(folder)[0]
    return [
        pd.crosstab(cells["model"], cells["benchmark"]).reindex_like(scores) > 0
        for _, cells in pd.read_csv(folder / "benchpress_folds.csv.gz").groupby("fold")
    ]


@cache
def items_of(folder: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(folder / "items" / f"{name}.csv.gz", index_col=0).astype(float)


def pythia(folder: Path) -> skillinfer.Population:
    """The checkpoints, in the order of their attributes `run` and `step`."""
    scores = pd.read_csv(folder / "pythia_checkpoints_long.csv.gz").dropna(subset="step")
    about = scores.groupby("model")[["run", "step"]].first().sort_values(["run", "step"])
    table = scores.pivot(index="model", columns="task", values="acc").loc[about.index]
    return skillinfer.Population.from_dataframe(table, attributes=about, bounds=(0, 100))


def show(title: str, rows: list[Row]) -> pd.DataFrame:
    table = pd.DataFrame(rows)
    print(f"\n{title}\n{table.to_string(index=False, float_format='{:.3f}'.format)}", flush=True)
    return table
