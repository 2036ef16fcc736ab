"""The public tables that the benchmarks read from a folder.

docs/how-it-works/accuracy.md names the sources.
"""

from __future__ import annotations

import argparse
import warnings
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


def show(title: str, rows: list[dict[str, object]]) -> pd.DataFrame:
    table = pd.DataFrame(rows)
    print(f"\n{title}\n{table.to_string(index=False, float_format='{:.3f}'.format)}", flush=True)
    return table
