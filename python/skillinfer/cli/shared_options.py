"""Options that several commands take. A field has the name of the library's argument."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

__all__: list[str] = []


DEFAULT_METHOD = "adaptive"
#: The default in its place with --use.
INFORMED = "informed"
#: The default in its place where there are no rows to learn from, and for imputations.
GAUSSIAN = "kalman"

Texts = list[str] | None


def option(metavar: str | None, text: str, *flags: str, section: str | None = None) -> Any:
    """Without `flags`, the flag is the field's name."""
    return typer.Option(*flags, metavar=metavar, help=text, rich_help_panel=section)


def _reading(metavar: str | None, text: str, *flags: str) -> Any:
    return option(metavar, text, *flags, section="Reading the file")


def _modelling(metavar: str | None, text: str, *flags: str) -> Any:
    return option(metavar, text, *flags, section="Describing the table")


def _fitting(metavar: str | None, text: str, *flags: str) -> Any:
    return option(metavar, text, *flags, section="Fitting")


def _splitting(metavar: str | None, text: str, *flags: str) -> Any:
    return option(metavar, text, *flags, section="Holding out")


def _noise(text: str) -> float | str:
    try:
        return text if text == "stderr" else float(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is neither a number nor stderr") from None


def _obs_noise(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        other = ". For the table's standard errors, give select or predict --noise stderr"
        raise typer.BadParameter(f"{text!r} is not a number{other * (text == 'stderr')}") from None


TableName = Annotated[
    str,
    typer.Argument(
        metavar="TABLE",
        help="A table's file, harness results, a saved model, onet, esco or piaac_prior.",
    ),
]
Method = Annotated[
    str, option("NAME", "Such as adaptive, informed, knn(k=5), or module:Name for your own.")
]
Noise = Annotated[
    Any,
    typer.Option(
        metavar="STD|stderr",
        parser=_noise,
        help="A measurement's error: by default 5% of a feature's spread; stderr for the table's.",
    ),
]
EntityName = Annotated[
    str | None, option("LABEL", "The new entity's name, for informed.", "--name")
]
Report = Annotated[Path | None, option("FILE.html", "Write a self-contained page.")]
Details = Annotated[bool, option(None, "Also print all the evidence for the answer.", "--details")]
Seed = Annotated[int, option("N", "Fixes every random draw.")]
FitSeed = Annotated[int | None, option("N", "Fixes the fit's random draws; by default 0.")]
TargetNames = Annotated[
    Texts,
    option(
        "FILE|NAMES",
        "What matters: features, scales by name, 'scales' for all of them, or a file with target, "
        "feature and weight.",
    ),
]
Score = Annotated[str | None, option("mean|sum", "How scales are scored; by default the mean.")]
Probabilities = Annotated[
    Path | None, option("FILE", "Write the chance of each level, for discrete features.")
]


@dataclass(kw_only=True, eq=False, repr=False)
class Common:
    json: Annotated[bool, option(None, "Print JSON, and nothing else, on stdout.", "--json")] = (
        False
    )

    @classmethod
    def implied_by(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """The defaults that change because of other options. What was typed still wins."""
        return {}


@dataclass(kw_only=True, eq=False, repr=False)
class Dialect(Common):
    """How any file is read."""

    sheet: Annotated[str | None, _reading("NAME", "A sheet's name, or its position from 0.")] = None
    header_row: Annotated[
        int | None, _reading("N", "The row with the names, from 1; 0 if there is none.")
    ] = None
    skip_rows: Annotated[
        Texts, _reading("ROWS", "Rows to pass over, counted from 1: such as 2,3 or 2-5.")
    ] = None
    sep: Annotated[str | None, _reading("CHAR", "The character between cells, or 'tab'.")] = None
    decimal: Annotated[str | None, _reading("CHAR", "The decimal mark, '.' or ','.")] = None
    encoding: Annotated[str | None, _reading("NAME", "The text's encoding.")] = None
    na_values: Annotated[
        Texts, _reading("[COLUMNS=]TEXT", "One more spelling of a missing cell, anywhere or there.")
    ] = None
    recode: Annotated[
        Texts, _reading("[COLUMNS=]WORD=N", "The numbers that answers stand for: 'No=0,Maybe=1'.")
    ] = None
    text: Annotated[Texts, _reading("NAMES", "Columns that are text, though of digits.")] = None


@dataclass(kw_only=True, eq=False, repr=False)
class Reading(Dialect):
    """How a table of entities and features is read and described."""

    table: TableName
    index_col: Annotated[
        Texts, _reading("NAMES", "The label column: names, a position from 0, or 'none'.")
    ] = None
    columns: Annotated[Texts, _reading("NAMES", "The only features to read.")] = None
    exclude: Annotated[Texts, _reading("NAMES", "Columns or rows to leave out.")] = None
    keep: Annotated[Texts, _reading("NAMES", "Ranks, averages or totals to read anyway.")] = None
    long: Annotated[
        Texts, _reading("ENTITY,FEATURE,VALUE", "The columns of a table with one score a row.")
    ] = None
    where: Annotated[Texts, _reading("COLUMN=VALUE", "Read only the rows with this value.")] = None
    duplicates: Annotated[
        str | None, _reading("error|mean", "What to do with a long table's repeated scores.")
    ] = None
    task_metric: Annotated[
        Texts,
        _reading(
            "[TASK=]METRIC",
            "For lm-evaluation-harness: in place of a task's main metric; samples for the items.",
        ),
    ] = None
    features: Annotated[
        Path | None,
        _modelling(
            "FILE",
            "A row for each feature: lower, upper, levels, cost, wording, labels, scale, reversed.",
        ),
    ] = None
    bounds: Annotated[
        Texts, _modelling("[NAME=]LOWER,UPPER", "Of all features or one; an empty side is open.")
    ] = None
    attributes: Annotated[
        Path | None, _modelling("FILE", "A table with the entities' labels and more columns.")
    ] = None
    normalize: Annotated[
        bool | None,
        _modelling(
            None,
            "Scale features to 0-1 where they are pooled. On if their scales differ widely.",
            "--normalize/--no-normalize",
        ),
    ] = None
    covariance: Annotated[str | None, _modelling("NAME", "ledoit-wolf (default) or sample.")] = None


@dataclass(kw_only=True, eq=False, repr=False)
class Fitting(Reading):
    """How a method is fitted."""

    groups: Annotated[
        str | None,
        _fitting(
            "ATTRIBUTE",
            "Never split one of its groups, such as a family, between training and test.",
        ),
    ] = None
    group_twins: Annotated[
        bool, _fitting(None, "Do that for entities with nearly the same row.", "--group-twins")
    ] = False
    n_threads: Annotated[
        int | None, _fitting("N", "By default every CPU.", "--threads", "--n-threads")
    ] = None


@dataclass(kw_only=True, eq=False, repr=False)
class Using(Fitting):
    """What a method may read beside the scores."""

    use: Annotated[
        Texts, _fitting("COLUMNS", "Attributes to predict from; the method is then informed.")
    ] = None

    @classmethod
    def implied_by(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        if given["use"]:
            return {"method": INFORMED}
        has_no_rows = given["table"] == "piaac_prior" and not Path(given["table"]).is_file()
        return {"method": GAUSSIAN} if has_no_rows else {}


@dataclass(kw_only=True, eq=False, repr=False)
class Inferring(Using):
    """How features are predicted."""

    method: Method = DEFAULT_METHOD
    seed: FitSeed = None
    noise: Noise = None
    level: Annotated[
        float, option("SHARE", "The share of true values that intervals should contain.")
    ] = 0.95


@dataclass(kw_only=True, eq=False, repr=False)
class NewEntities(Inferring):
    """Whose features are predicted."""

    values: Annotated[
        Texts, typer.Argument(metavar="[NAME=VALUE]...", help="What was measured, and attributes.")
    ] = None
    name: EntityName = None
    new: Annotated[Path | None, option("FILE", "A table of new entities, in place of pairs.")] = (
        None
    )


@dataclass(kw_only=True, eq=False, repr=False)
class Choosing(Fitting):
    """Which features may be measured, and to what end."""

    k: Annotated[int | None, option("N", "The most features to measure.", "-k")] = None
    budget: Annotated[
        float | None, option("COST", "The most to spend, at the costs in --features.")
    ] = None
    targets: TargetNames = None
    score: Score = None
    candidates: Annotated[Texts, option("NAMES", "The features that may be chosen.")] = None
    required: Annotated[Texts, option("NAMES", "Features that must be measured.")] = None
    min_support: Annotated[
        int | None, option("N", "Pass over features that fewer entities have.")
    ] = None


@dataclass(kw_only=True, eq=False, repr=False)
class Splitting(Fitting):
    """How entities are held out."""

    n_splits: Annotated[
        int | None,
        _splitting(
            "N", "Random 80/20 splits, or ordered blocks; by default 10.", "--n-splits", "--splits"
        ),
    ] = None
    folds: Annotated[int | None, _splitting("N", "Test every entity once, in N folds.")] = None
    order_by: Annotated[
        str | None,
        _splitting("ATTRIBUTE|level", "Train on what comes before a cut, and test the next block."),
    ] = None
    test: Annotated[Texts, _splitting("NAMES", "Test these entities, in one split.")] = None


@dataclass(kw_only=True, eq=False, repr=False)
class HoldingOut(Splitting, Using):
    """What an evaluation adds to that, and where its splits run."""

    details: Details = False
    report: Report = None
    seed: Seed = 42
    extremes: Annotated[
        bool,
        _splitting(
            None,
            "Also test the intervals on the strongest and weakest fifth.",
            "--extremes/--no-extremes",
        ),
    ] = True
    obs_noise: Annotated[
        float,
        typer.Option(
            metavar="STD",
            help="The noise added to revealed values.",
            parser=_obs_noise,
            rich_help_panel="Holding out",
        ),
    ] = 0.02
    scheduler: Annotated[
        str | None, _splitting("ADDRESS", "Run the splits on this Dask cluster.")
    ] = None
    checkpoint: Annotated[
        Path | None, _splitting("FOLDER", "Keep finished splits here, and resume from them.")
    ] = None
