"""Each command's options. The docstring is its help, and the fields are its flags."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from skillinfer.cli.shared_options import (
    DEFAULT_METHOD,
    GAUSSIAN,
    Choosing,
    Common,
    Dialect,
    EntityName,
    FitSeed,
    HoldingOut,
    Inferring,
    Method,
    NewEntities,
    Noise,
    Probabilities,
    Reading,
    Report,
    Score,
    Seed,
    Splitting,
    TableName,
    TargetNames,
    Texts,
    Using,
    option,
)

__all__: list[str] = []


_OUTPUT = ("--output", "-o")


@dataclass(kw_only=True, eq=False, repr=False)
class Evaluate(HoldingOut):
    """Say which method to use on a table, and how far off it is.

    Some entities (rows) are held out, and each method is fitted on the others. A held-out entity
    reveals some of its features (columns), and is scored on the rest.
    """

    table: TableName = "onet"
    frac_observed: Annotated[
        Texts, option("SHARES", "The share of features revealed, or several; by default 0.3.")
    ] = None
    observe: Annotated[Texts, option("NAMES", "Reveal these features, not random ones.")] = None
    methods: Annotated[
        Texts,
        option(
            "NAMES",
            "By default adaptive, kalman and knn. prior, which guesses averages, is always added.",
            "--method",
            "--methods",
        ),
    ] = None
    metric: Annotated[
        str, option("NAME", "What the methods are ranked by, such as mae or pearson_r.")
    ] = "rmse"
    by: Annotated[
        Texts, option("NAMES", "Show the errors by feature, category, truth or an attribute.")
    ] = None
    output: Annotated[Path | None, option("FILE", "Write each entity's scores.", *_OUTPUT)] = None


@dataclass(kw_only=True, eq=False, repr=False)
class Inspect(Reading):
    """Show what was read, and what may mislead.

    It lists what was left out, empty cells, twins (entities with the same row), constant or
    suspicious columns, and the strongest correlations.
    """

    top: Annotated[int, option("N", "How many features and pairs to list.")] = 5


@dataclass(kw_only=True, eq=False, repr=False)
class Predict(NewEntities):
    """Infer a new entity's other features, with intervals."""

    targets: TargetNames = None
    score: Score = None
    probabilities: Probabilities = None
    explain: Annotated[
        bool,
        option(
            None,
            "For informed: what the name and attributes added, and whom it leaned on.",
            "--explain",
        ),
    ] = False
    output: Annotated[
        Path | None, option("FILE", "Write a row for each prediction and its interval.", *_OUTPUT)
    ] = None
    report: Report = None


@dataclass(kw_only=True, eq=False, repr=False)
class Match(NewEntities):
    """Find the known entities that a new one is nearest to, or its shortfalls.

    With --required, it gives the gap to each required value and the chance of meeting it.
    Self-ratings are far noisier than the default assumes: state their error with --noise.
    """

    k: Annotated[int, option("N", "How many matches to find, or gaps to print.", "-k")] = 10
    among: Annotated[
        Texts, option("FILE|NAMES", "The candidates: some of the entities, or a table of others.")
    ] = None
    required: Annotated[
        Texts,
        option(
            "ENTITY|FILE|NAME=VALUE",
            "A known entity, a file with feature and required, or a pair, which may be repeated.",
        ),
    ] = None
    lower_is_better: Annotated[
        Texts, option("NAMES", "Features whose required value is the most that will do.")
    ] = None
    output: Annotated[
        Path | None, option("FILE", "Write a row for each match or required value.", *_OUTPUT)
    ] = None
    plot: Annotated[
        Path | None,
        option("FILE", "Draw the profile against the required or the nearest: png, svg or pdf."),
    ] = None


@dataclass(kw_only=True, eq=False, repr=False)
class Complete(Inferring):
    """Fill the table's empty cells. Real cells stay as they are."""

    output: Annotated[Path | None, option("FILE", "Write the filled table.", *_OUTPUT)] = None
    intervals: Annotated[
        Path | None, option("FILE", "Write a row for each filled cell and its interval.")
    ] = None
    probabilities: Probabilities = None
    imputations: Annotated[
        int | None, option("M", "Write M imputed tables to -o, under the original.")
    ] = None

    @classmethod
    def implied_by(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        # Its draws keep the features' associations, and adaptive's do not.
        own = {} if given["imputations"] is None else {"method": GAUSSIAN}
        return own | super().implied_by(given)


@dataclass(kw_only=True, eq=False, repr=False)
class Fit(Using):
    """Save a model, to use in place of the table."""

    output: Annotated[Path, option("MODEL", "The file to write.", *_OUTPUT)]
    method: Method = DEFAULT_METHOD
    seed: FitSeed = None


@dataclass(kw_only=True, eq=False, repr=False)
class Select(HoldingOut, Choosing):
    """Choose which features to measure, and test that choice.

    Give -k, --budget or both. The test chooses anew on each split's training rows, and compares
    with a random choice.
    """

    method: Method = DEFAULT_METHOD
    noise: Noise = None
    min_per_scale: Annotated[
        int | None, option("N", "The fewest items from each target, or else from each scale.")
    ] = None
    by: Annotated[
        Texts, option("ATTRIBUTES", "Test the targets in each group, and the gaps between groups.")
    ] = None
    plan_only: Annotated[bool, option(None, "Skip the held-out test.", "--plan-only")] = False

    @classmethod
    def implied_by(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        own = {"obs_noise": "stderr"} if given["noise"] == "stderr" else {}
        return own | super().implied_by(given)


@dataclass(kw_only=True, eq=False, repr=False)
class Interview(Choosing, Inferring):
    """Ask for the most informative value, one at a time.

    Answer with a number, skip, undo or quit. Every answer is saved, and the same command resumes.
    For a form, --step --json takes one answer a call, and gives the next question.
    """

    values: Annotated[
        Texts, typer.Argument(metavar="[ATTRIBUTE=VALUE]...", help="The entity's attributes.")
    ] = None
    name: EntityName = None
    until: Annotated[
        float | None, option("SHARE", "Stop when at most this share of the variance is left.")
    ] = None
    state: Annotated[
        Path | None, option("FILE", "Where answers are kept; by default TABLE.interview.json here.")
    ] = None
    respondent: Annotated[
        bool, option(None, "Show no expected answer, score or warning.", "--respondent")
    ] = False
    step: Annotated[
        bool, option(None, "Wait for no input: give the next question, and end.", "--step")
    ] = False
    answer: Annotated[
        Texts, option("FEATURE=ANSWER", "With --step: a number, a label or skip.")
    ] = None
    undo: Annotated[bool, option(None, "With --step: take back the last step.", "--undo")] = False
    output: Annotated[Path | None, option("FILE", "Write the final profile.", *_OUTPUT)] = None


@dataclass(kw_only=True, eq=False, repr=False)
class Assess(Splitting):
    """Estimate new entities' full scores from a few runs, one round a call.

    Each call takes in --results and writes the next batch, until that is empty. A finished gap
    check exits with 3 if any entity is worse. --replay tests the procedure on the table itself.
    """

    entities: Annotated[
        Texts, typer.Argument(metavar="[ENTITY]...", help="The new entities' names.")
    ] = None
    budget: Annotated[
        float, option("RUNS|COST", "For all entities together; in costs if --features has them.")
    ]
    goal: Annotated[str, option("score|best|gap", "What is to be found out.")] = "score"
    target: Annotated[
        Texts, option("FILE|NAMES", "The score's features, or a file with feature and weight.")
    ] = None
    level: Annotated[float, option("SHARE", "Of the intervals and the verdicts.")] = 0.95
    width: Annotated[float | None, option("WIDTH", "Stop a score at an interval this wide.")] = None
    baseline: Annotated[
        str | None, option("NAME", "For a gap: one of the entities, or a row of the table.")
    ] = None
    margin: Annotated[float | None, option("GAP", "The largest gap that does not matter.")] = None
    results: Annotated[
        Path | None,
        option(
            "FILE|FOLDER",
            "New results: entity, feature, value and maybe stderr; or lm-evaluation-harness's.",
        ),
    ] = None
    output: Annotated[
        Path | None,
        option(
            "FILE",
            "Write the next batch: a table, JSON, or NAME.samples.json for lm_eval --samples.",
            *_OUTPUT,
        ),
    ] = None
    state: Annotated[
        Path | None, option("FILE", "Where runs are kept; by default TABLE.assessment.json here.")
    ] = None
    report: Report = None
    seed: Seed = 0
    replay: Annotated[
        bool, option(None, "Replay the procedure on held-out entities instead.", "--replay")
    ] = False


@dataclass(kw_only=True, eq=False, repr=False)
class Audit(Dialect):
    """Judge held-out predictions that were made by any tool."""

    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table with a row for each case.")]
    truth: Annotated[str, option("COLUMN", "The true values.")]
    predictions: Annotated[
        list[str],
        option("COLUMN", "One for each model; NAME=A,B gives a column a seed.", "--prediction"),
    ]
    fold: Annotated[str | None, option("COLUMN", "The fold that held each row out.")] = None
    test_fraction: Annotated[
        float | None, option("SHARE", "The share of rows in a fold, if it is not 1/k.")
    ] = None
    by: Annotated[Texts, option("COLUMNS", "Slice the errors by these.")] = None
    groups: Annotated[str | None, option("COLUMN", "Marks rows that are not independent.")] = None
    index_col: Annotated[str | None, option("COLUMN", "Labels the worst rows.")] = None
    task: Annotated[str | None, option("NAME", "regression or classification.")] = None
    metric: Annotated[str | None, option("NAME", "By default mae, or accuracy.")] = None
    seed: Seed = 0
    report: Report = None


#: The work of each is in the module of that name in `commands`.
COMMANDS: dict[str, type[Common]] = {
    "evaluate": Evaluate,
    "inspect": Inspect,
    "predict": Predict,
    "match": Match,
    "complete": Complete,
    "fit": Fit,
    "select": Select,
    "interview": Interview,
    "assess": Assess,
    "audit": Audit,
}
