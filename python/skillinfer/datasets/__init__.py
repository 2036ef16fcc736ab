"""Public populations that work offline. README.md in this folder gives origin and licence."""

from __future__ import annotations

from importlib.resources import files

import pandas as pd

from skillinfer._fits import Fits
from skillinfer._table.dataset import Dataset
from skillinfer.population import Population

__all__ = ["esco", "onet", "piaac_prior"]

_PIAAC_WORDING = {
    "literacy": "Literacy, as tested",
    "numeracy": "Numeracy, as tested",
    "problem_solving": "Adaptive problem solving, as tested",
    "readwork": "Use of reading at work",
    "writwork": "Use of writing at work",
    "numwork": "Use of numeracy at work",
    "ictwork": "Use of computers at work",
    "influence": "Use of influencing skills at work",
    "taskdisc": "Discretion over tasks at work",
}


def onet() -> Population:
    """O*NET 30.2: 894 occupations × 120 importance ratings, scaled to 0–1.

    A modified version of data by the US Department of Labor (CC BY 4.0), which has not endorsed it.
    """
    return _load("onet")


def esco() -> Population:
    """ESCO v1.2.1: 2,999 occupations × 134 skill groups, 1 where a skill is essential.

    A modified version of the European Commission's classification (Decision 2011/833/EU).
    """
    return _load("esco")


def piaac_prior() -> Population:
    """PIAAC Cycle 2: nine scores of skill and skill use among 2,548 US adults, scaled to 0–1.

    A mean and a covariance without rows, so it can predict and select, but not be evaluated. The
    data are the OECD's, as summarised in kostadindev/skillinfer (MIT).
    """
    with (files(__name__) / "piaac_prior.csv").open("rb") as text:
        table = pd.read_csv(text, index_col=0, dtype=str).map(float)
    mean = table.pop("mean")
    pop = Population.from_covariance(table, table.columns, mean, bounds=(0, 1))
    return pop.replace(instrument=pd.Series(_PIAAC_WORDING).to_frame("wording"))


def _load(name: str) -> Population:
    with (files(__name__) / f"{name}.csv.gz").open("rb") as packed:
        table = pd.read_csv(packed, compression="gzip", index_col=0)
    data = Dataset.of(
        table.rename_axis("occupation"),
        normalize=False,
        estimator="ledoit-wolf",
        bounds=(0, 1),
        attributes=None,
    )
    # These tables are known to raise no note, so even the Gaussian can wait for its first use.
    return Population(Fits(data))
