"""Every kind of page in a real browser, on a phone's screen and on a laptop's."""

import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import reference
from answers import answers, play, population
from skillinfer import Population, Study, evaluation, validation
from skillinfer.report import draw, write_report

sync_api = pytest.importorskip("playwright.sync_api")

CHROMIUM = shutil.which("chromium")
pytestmark = [
    pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed"),
    pytest.mark.filterwarnings("ignore::skillinfer.DataWarning"),
    pytest.mark.filterwarnings("error:constrained_layout not applied"),
]

PHONE, LAPTOP = 400, 1100
AWKWARD = [
    "organisation/" + "An_Unbroken_Name-70B_" * 5,
    "How often, in the last twelve months, have you felt that the days were too short for it all?",
    '<img src="missing.png"> & $5 \\or$',
    "数学の試験\t\x07",
]

#: The faults of the page that is open. A table may scroll sideways only on a phone.
FAULTS = """(isPhone) => {
  const faults = new Set(), width = document.documentElement.clientWidth;
  if (document.documentElement.scrollWidth > width) faults.add("the page scrolls sideways");
  for (const element of document.querySelectorAll("body *")) {
    const style = getComputedStyle(element), box = element.getBoundingClientRect();
    if (box.left < 0) faults.add("something is out of reach");
    if (element.scrollWidth <= element.clientWidth + 1 || style.display === "inline") continue;
    if (style.overflowX !== "auto") faults.add("something is cut or spills over");
    else if (element.querySelector("img")) faults.add("a plot needs scrolling");
    else if (!isPhone) faults.add("a table needs scrolling");
  }
  for (const image of document.images) {
    if (!image.naturalWidth) { faults.add("a plot is broken"); continue; }
    const svg = atob(image.src.split(",")[1]);
    const scale = image.clientWidth / svg.match(/width="([\\d.]+)pt"/)[1];
    const sizes = [...svg.matchAll(/<text style="[^"]*?([\\d.]+)px/g)].map(found => +found[1]);
    if (!sizes.length || Math.min(...sizes) * scale < 7.9) faults.add("a plot is illegible");
  }
  return [...faults];
}"""


@pytest.fixture(scope="module")
def faults():
    """A function from a page's file and a width to the set of what is wrong with it."""
    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page, requests, messages = browser.new_page(offline=True), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", messages.append)
        page.on("pageerror", messages.append)

        def look(path, width):
            requests.clear()
            messages.clear()
            page.set_viewport_size({"width": width, "height": 800})
            page.goto(path.as_uri())
            found = set(page.evaluate(FAULTS, width == PHONE))
            if any(url != path.as_uri() and not url.startswith("data:") for url in requests):
                found.add("something is fetched")
            return found | ({"the console has a message"} if messages else set())

        yield look
        browser.close()


def awkward(labels):
    return [*AWKWARD, *labels[len(AWKWARD) :]]


def table():
    frame = reference.table(60, 8)
    frame = frame.set_axis(awkward(frame.index)).set_axis(awkward(frame.columns), axis=1)
    kinds = pd.DataFrame({"kind": np.resize(AWKWARD[:3], len(frame))}, frame.index)
    return Population.from_dataframe(frame, attributes=kinds)


def rows():
    """More columns than fit side by side."""
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(90, 26)) * 1e4).add_prefix("x")
    X = X.set_axis(awkward(X.columns), axis=1)
    return X, X.iloc[:, :4].sum(axis=1) + np.random.default_rng(1).normal(0, 1e4, len(X))


def evaluate():
    methods = {AWKWARD[0]: "kalman", "knn": "knn"}
    options = {"by": "kind", "frac_observed": [0.25, 0.5], "n_splits": 3, "extremes": False}
    return validation.evaluate(table(), methods=methods, **options)


def select():
    return validation.evaluate_selection(table(), 4, method="kalman", n_splits=3, every_step=True)


def short_form():
    rng, scales = np.random.default_rng(0), np.repeat(AWKWARD[:3], 4)
    raw = 3.5 + rng.normal(size=(150, 3)).repeat(4, axis=1) + rng.normal(size=(150, 12))
    frame = pd.DataFrame(raw.round().clip(1, 6)).add_prefix("q")
    items = pd.DataFrame({"feature": frame.columns, "scale": scales, "wording": AWKWARD[1]})
    people = pd.DataFrame({"group": rng.choice(AWKWARD[:2], len(frame))})
    pop = Population.from_dataframe(frame, bounds=(1, 6), instrument=items, attributes=people)
    options = {"method": "kalman", "n_splits": 3, "extremes": False, "by": "group"}
    return validation.evaluate_selection(pop, 6, targets=pop.scales(), **options)


def items():
    known = answers(np.linspace(-1, 1, 12), 40)
    return population(known.set_axis(awkward(known.index)))


def replay():
    return validation.replay_assessment(items(), budget=10, folds=3)


def assessment():
    truth = answers(np.linspace(-1, 1, 9), 40, seed=1, prefix="new")
    truth = truth.set_axis([f"{name} 2" for name in awkward(truth.index)])
    return play(items(), truth, budget=150, goal="gap", baseline=truth.index[0], margin=0.02)


def one_prediction():
    pop = table()
    return pop.predict(pop.matrix.iloc[:1, 3:5])


def predictions():
    pop = table()
    return pop.predict(pop.matrix.iloc[:, 2:] * 1.02)


def regression():
    study = Study(*rows())
    study.compare({AWKWARD[0]: Ridge(), AWKWARD[1]: DecisionTreeRegressor(max_depth=2)}, seeds=2)
    study.final()
    return study


def classification():
    X, y = rows()
    study = Study(X / 1e4, pd.qcut(y, 4, labels=AWKWARD).astype(str))
    models = {AWKWARD[2]: LogisticRegression(), "tree": DecisionTreeClassifier(max_depth=2)}
    study.compare(models, folds=3, seeds=1)
    return study


def search():
    study = Study(*rows())
    grid = {"max_depth": [1, 3], "min_impurity_decrease": [0, 1e-5], "criterion": ["squared_error"]}
    study.search(DecisionTreeRegressor(), grid, folds=3, seeds=2)
    return study


def audit():
    X, y = rows()
    frame = X.assign(y=y, kind=[AWKWARD[0]] * 2 + [AWKWARD[1]] * 88)
    return evaluation.audit(frame, truth="y", predictions=AWKWARD, by="kind")


KINDS = [
    *(evaluate, select, short_form, replay, assessment, one_prediction, predictions),
    *(regression, classification, search, audit),
]


@pytest.mark.parametrize("make", KINDS)
def test_nothing_is_clipped_fetched_or_logged(make, faults, tmp_path):
    make().report(path := tmp_path / "page.html", title=AWKWARD[0])
    assert "<img" in path.read_text(encoding="utf-8")
    assert {width: faults(path, width) for width in (PHONE, LAPTOP)} == {
        PHONE: set(),
        LAPTOP: set(),
    }


@pytest.mark.parametrize(
    ("width", "markup", "fault"),
    [
        (LAPTOP, "<div style='width: 1200px'>a</div>", "the page scrolls sideways"),
        (LAPTOP, "<style>table { width: 1200px }</style>", "a table needs scrolling"),
        (
            PHONE,
            "<style>h1 { width: 9px; overflow: hidden }</style>",
            "something is cut or spills over",
        ),
        (PHONE, "<style>table { margin-left: -99px }</style>", "something is out of reach"),
        (PHONE, "<style>img { min-width: 500px !important }</style>", "a plot needs scrolling"),
        (
            PHONE,
            "<style>img { min-width: 0 !important; width: 200px }</style>",
            "a plot is illegible",
        ),
        (PHONE, "<img src='missing.png'>", "a plot is broken"),
        (PHONE, "<img src='missing.png'>", "something is fetched"),
        (PHONE, "<script>console.log(1)</script>", "the console has a message"),
    ],
)
def test_a_bad_page_is_found_out(width, markup, fault, faults, good_page, tmp_path):
    unguarded = good_page.replace("Content-Security-Policy", "none")
    (path := tmp_path / "bad.html").write_text(unguarded + markup, encoding="utf-8")
    assert fault in faults(path, width)


@pytest.fixture(scope="module")
def good_page(faults, tmp_path_factory):
    path = tmp_path_factory.mktemp("good") / "good.html"
    figure = draw(lambda ax: ax.figure.set_size_inches(4, 2))
    write_report(path, title="W", verdict="b", sections={"c": [pd.DataFrame({"x": [1]}), figure]})
    assert faults(path, PHONE) == faults(path, LAPTOP) == set()
    return path.read_text(encoding="utf-8")
