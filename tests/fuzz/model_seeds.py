"""Write small model files of each kind into a folder, for fuzz_model_file.cpp to start from."""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from skillinfer import Population

warnings.simplefilter("ignore")
rng = np.random.default_rng(0)


def scores(n_rows, n_features):
    level = rng.normal(size=(n_rows, 1))
    return pd.DataFrame(level + 0.5 * rng.normal(size=(n_rows, n_features))).add_prefix("é")


holed = scores(24, 5).mask(rng.random((24, 5)) < 0.15)
dated = scores(12, 3).set_axis(list(pd.date_range("2024-03-09", periods=3).date), axis=1)
populations = {
    "plain": Population.from_dataframe(dated),
    "holed": Population.from_dataframe(holed),
    "bounded": Population.from_dataframe(1 / (1 + np.exp(-holed)), bounds=(0, 1)),
    "levels": Population.from_dataframe(holed.round().clip(-1, 1), levels=[-1, 0, 1]),
    "twins": Population.from_dataframe(pd.concat([holed[:10]] * 2, ignore_index=True)),
    "wide": Population.from_dataframe(scores(4, 1001)),
}
for name, pop in populations.items():
    pop.fit("adaptive").save(Path(sys.argv[1], f"{name}.skillinfer"))
