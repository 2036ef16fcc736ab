import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import datasets
from sklearn.linear_model import Ridge

from skillinfer import DataWarning, Study

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(150, 3)), columns=list("abc"))
Y = 20 + 3 * X["a"] + RNG.normal(size=150)
CLASSES = pd.cut(Y, [0, 18, 22, 99], labels=["low", "mid", "high"]).astype(str)


def test_a_target_left_in_x_spoils_the_verdict_and_the_checklist():
    with pytest.warns(DataWarning, match="column 'price' of X gives the target away"):
        study = Study(X.assign(price=Y), Y)
    assert "gives the target away" in study.compare({"m": Ridge()}, seeds=1).verdict
    assert study.checklist()["gaps above noise"] == "unmet"
    assert "gives the target away" in str(study.final())


@pytest.mark.parametrize(
    ("leak", "y"),
    [
        (1000 * Y + 5, Y),
        (np.log(Y), Y),
        (Y.round(), Y),
        (-Y.rank(), Y),
        (Y.astype(str), Y),
        (Y.mask(Y.index % 5 == 0), Y),
        (CLASSES.str.upper(), CLASSES),
        (CLASSES.map({"low": 2, "mid": 0, "high": 1}), CLASSES),
        (Y, CLASSES),
        (X["b"].where(Y > 20), Y > 20),
    ],
)
def test_other_forms_of_the_target_are_found(leak, y):
    with pytest.warns(DataWarning, match="column 'leak' of X gives"):
        Study(X.assign(leak=leak), y)


def test_indicators_of_the_classes_are_found():
    with pytest.warns(DataWarning, match="columns 'low', 'mid' of X give"):
        Study(X.join(pd.get_dummies(CLASSES, drop_first=True)), CLASSES)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, np.ndarray.tolist])
def test_any_form_of_x_is_searched(form):
    with pytest.warns(DataWarning, match="column 3 of X gives"):
        Study(form(X.assign(price=Y).to_numpy()), Y)


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits", "diabetes"])
def test_honest_predictors_are_no_leak(name):
    inputs, y = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
    study = Study(inputs.assign(id=inputs.index.map("row {}".format)), y)
    assert len(study.test_rows)  # and no warning, which would be an error here
