"""Public populations that come with the package, and work offline.

The file README.md beside them has each one's origin and licence in full.
"""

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
    """Return O*NET 30.2: 894 occupations × the importance of 120 skills, fields and abilities.

    The features are 35 skills, 33 knowledge areas and 52 abilities, each min–max scaled to 0–1.
    The table has a known flaw: 20 Knowledge cells that the source suppresses became 0, such as
    English Language for Writers and Authors.

    It is a modified version of data by the US Department of Labor (CC BY 4.0), which has not
    endorsed it.

    Examples:
        >>> onet().feature_names[:2]
        ['Skill:Active Learning', 'Skill:Active Listening']
    """
    return _load("onet")


def esco() -> Population:
    """Return ESCO v1.2.1: 2,999 occupations × 134 skill groups, each 0 or 1.

    A cell is 1 if a skill of that group is essential to the occupation. 252 rows are identical to
    another row, which flatters an evaluation unless such twins are kept together.

    It is a modified version of the European Commission's classification (Decision 2011/833/EU).

    Examples:
        >>> esco().matrix.shape
        (2999, 134)
    """
    return _load("esco")


def piaac_prior() -> Population:
    """Return PIAAC Cycle 2: nine scores of skill and skill use among 2,548 US adults.

    It is a mean and a covariance without rows, so it can predict and select, but not be evaluated.
    Each score was min–max scaled to 0–1. The ranges were not published, so a score on PIAAC's own
    scale cannot be converted. Its `descriptions` say what each feature is.

    The data are the OECD's, as summarised in kostadindev/skillinfer (MIT).

    Examples:
        >>> round(piaac_prior().profile().observe("literacy", 0.8).mean("numeracy"), 2)
        0.77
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
