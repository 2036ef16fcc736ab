"""What a table holds, and what in it may mislead. No method is fitted."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._fits import fits_of
from skillinfer._present.blocks import Block, Displayed
from skillinfer._present.messages import Message, Option
from skillinfer._present.rounding import percents
from skillinfer._present.words import counted, entities, joined, listed, shortened
from skillinfer._support.checks import check_count
from skillinfer._support.errors import recording
from skillinfer._table.bounds import BoundsLike, LevelsLike
from skillinfer._table.dataset import Dataset, Normalize
from skillinfer._table.labels import STDERR
from skillinfer._table.limits import MAX_FEATURES
from skillinfer._table.pairs import strongest_pairs
from skillinfer._table.suspicions import table_notes
from skillinfer._table.twins import KEEP_TWINS_TOGETHER, MOST_ROWS_SEARCHED, find_twins
from skillinfer.careless import inspected
from skillinfer.io import Table, read_features, read_table
from skillinfer.io.features import InstrumentLike
from skillinfer.population import Population

__all__ = ["Inspection", "inspect"]

_FEATURES_PAIRED = 3000
_LONGEST_DESCRIPTION = 200


def inspect(
    table: pd.DataFrame | Table | Population | str | os.PathLike[str],
    *,
    bounds: BoundsLike = None,
    levels: LevelsLike = None,
    instrument: InstrumentLike | None = None,
    normalize: Normalize | None = None,
    top: int = 5,
) -> Inspection:
    """Look a table over, as `skillinfer inspect` does. Its findings are returned, not raised.

    Args:
        table: A frame, a file, what `io.read_table` made of one, or a population.
        bounds: As in `Population.from_dataframe`, as are `levels` and `instrument`.
        normalize: By default "auto", or a population's own.
        top: How many correlations to keep, and how many of the emptiest features to print.

    Returns:
        The findings, which print as a page of text and hold tables of the features and entities.

    Examples:
        >>> found = inspect(pd.DataFrame({"a": [1, 2, 3], "b": [1, None, None]}))
        >>> found.features["support"].tolist()
        [3, 1]
    """
    top = check_count(top, "top")
    with recording(instead_of_raising=True) as notes:
        facts = None if instrument is None else read_features(instrument)
        if isinstance(table, str | os.PathLike):
            table = read_table(table, instrument=facts)
        left_out = table.left_out if isinstance(table, Table) else ()
        if isinstance(table, Population):
            fits_of(table).data.require_rows("inspect")
            data, _ = fits_of(table).data.narrowed(None, None, bounds, levels, None, facts)
            notes += table.notes
            data = data if normalize is None else data.with_normalize(normalize)
        else:
            data = Dataset.of(
                table.values if isinstance(table, Table) else table,
                normalize="auto" if normalize is None else normalize,
                estimator="ledoit-wolf",
                bounds=bounds,
                levels=levels,
                attributes=table.attributes if isinstance(table, Table) else None,
                descriptions=table.descriptions if isinstance(table, Table) else None,
                standard_errors=table.standard_errors if isinstance(table, Table) else None,
                facts=facts,
            )
        if facts is not None:
            read_features(facts, features=data.features.names)  # for what it finds amiss
    found = table_notes(data, of_file=isinstance(table, Table), compares=True)
    if isinstance(table, Population):  # its own notes say the same, with the reader's options
        found = [note for note in found if not any(n.startswith(note[:-1]) for n in table.notes)]
    return Inspection(data, left_out, [*found, *notes], top)


class Inspection(Displayed):
    """What `inspect` found in a table. It prints as `skillinfer inspect` does."""

    def __init__(
        self, data: Dataset, left_out: Sequence[str], notes: Sequence[str], top: int
    ) -> None:
        self._data, self._top = data, top
        #: A sentence on each part of the file that was not read.
        self.left_out = tuple(left_out)
        #: Sentences on what is constant, suspicious or worth knowing.
        self.notes = tuple(dict.fromkeys(notes))
        #: Whether features would be put on a 0–1 scale wherever they are pooled.
        self.normalize = data.normalize
        #: The columns that describe the entities, and are no features.
        self.attributes = data.attributes.copy()
        #: The columns are feature, support (how many entities have it), mean, std, min,
        #: max, lower, upper and constant; and if the table has them, description and stderr, the
        #: root mean square of its standard errors.
        self.features = _features(data)
        #: Each entity's n_features, exact_twin, and near_twin, which is NA above 50,000 rows. A
        #: questionnaire's also has careless, which is "random", "constant" or empty.
        self.entities = _entities(data)
        self._careless: list[Block] = []
        if (screened := inspected(data)) is not None:
            self.entities["careless"], self._careless = screened[0].to_numpy(), [screened[1]]
        #: a, b, r and n of the strongest pairs, each over the n entities that have both. Above
        #: 10,000 features, they are sought among 3,000.
        self.correlations = _correlations(data, top)

    def twins(self) -> dict[str, Any]:
        """How many entities have an exact twin, how many more a near one, and an example."""
        exact, near = self.entities["exact_twin"].to_numpy(), self.entities["near_twin"]
        codes = self._data.twin_codes
        example = self._data.entities.where(codes == codes[exact.argmax()]) if exact.any() else []
        return {
            "exact": int(exact.sum()),
            "near": None if near.isna().any() else int((near & ~exact).sum()),
            "example": example,
        }

    def blocks(self) -> list[Block]:
        """What is printed: the size, what needs a look, and then the contents in brief."""
        blocks: list[Block] = [
            str(self._data),
            self._answer(),
            *_section("Constant, suspicious or worth knowing", self.notes),
            *_section("Left out", self.left_out),
            self._contents(),
            *self._extras(),
            *self._holes(),
            self._twins_text(),
            *self._careless,
        ]
        if len(self.correlations):
            shown = self.correlations.assign(r=self.correlations["r"].map("{:.3f}".format))
            scope = ""
            if (
                len(self.features) > MAX_FEATURES
                and self._data.columns.varies.sum() > _FEATURES_PAIRED
            ):
                scope = f" among {_FEATURES_PAIRED:,} features drawn at random"
            title = f"The strongest correlations{scope}, over the entities that have both:"
            blocks += [
                title,
                shown.set_axis(["feature", "with", "correlation", "entities"], axis=1),
            ]
        return blocks

    def _answer(self) -> str:
        twins, reasons = self.twins(), self.entities.get("careless", pd.Series()).dropna()
        counts = {
            ("note on the data", "notes on the data"): len(self.notes),
            ("note on what was left out", "notes on what was left out"): len(self.left_out),
            ("entity with a twin", "entities with a twin"): twins["exact"] + (twins["near"] or 0),
            ("respondent who looks careless", "respondents who look careless"): (
                reasons != ""
            ).sum(),
        }
        if found := [counted(count, *words) for words, count in counts.items() if count]:
            return f"Worth a look: {joined(found)}."
        return "Nothing was left out, and no check found anything that may mislead."

    def _contents(self) -> list[str]:
        data, features, label = self._data, self.features, self.entities.index.name
        bounded = int(np.isfinite(features[["lower", "upper"]]).any(axis=1).sum())
        return [
            f"Entities{f' (column {label!r})' if label else ''}: {listed(data.entities.names, 3)}",
            f"Features: {listed(data.features.names)}",
            f"Attributes: {listed(data.attributes.columns, 20) or 'none'}",
            f"Values run from {features['min'].min():g} to {features['max'].max():g}. "
            f"Bounds are declared for {counted(bounded, 'feature') if bounded else 'no feature'}.",
        ]

    def _extras(self) -> list[Block]:
        data, features, blocks = self._data, self.features, list[Block]()
        if (wording := data.description_series()) is not None:
            title = f"Descriptions are kept for {counted(len(wording), 'feature')}"
            lines = [
                f"- {name!r}: {shortened(text, _LONGEST_DESCRIPTION)}"
                for name, text in wording.head(self._top).items()
            ]
            blocks.append([title + (", such as:" if len(wording) > self._top else ":"), *lines])
        if data.errors is not None:
            known = features.dropna(subset="stderr")
            share = ((known["stderr"] / known["std"]) ** 2).clip(upper=1)
            noisiest = (
                known.assign(noise=share).sort_values("noise", ascending=False).head(self._top)
            )
            shown = noisiest[["feature", "std", "stderr"]].assign(noise=percents(noisiest["noise"]))
            shown.columns = pd.Index(["feature", "its spread", "standard error", "noise"])
            title = Message(
                f"Standard errors are kept for {np.count_nonzero(~np.isnan(data.errors)):,} cells "
                f"of {counted(len(known), 'feature')}; ",
                Option("noise", repr(STDERR)),
                " lets a plan allow for them. The largest shares of noise in a feature's variance:",
            )
            blocks += [title, shown.reset_index(drop=True)]
        return blocks

    def _holes(self) -> list[Block]:
        counts, features = self._data.real_counts, self.features
        incomplete = features[features["support"] < len(counts)]
        if incomplete.empty:
            return ["Holes: none."]
        thinnest = incomplete.sort_values("support", kind="stable").head(self._top)
        return [
            f"Holes: {int((counts < len(features)).sum()):,} of {entities(len(counts))} have some. "
            f"An entity has {counts.min():,} to {counts.max():,} features, and the median one "
            f"{np.median(counts):g}. The features that the fewest entities have:",
            thinnest[["feature", "support", "min", "max"]]
            .set_axis(["feature", "entities with it", "lowest", "highest"], axis=1)
            .reset_index(drop=True),
        ]

    def _twins_text(self) -> str:
        twins = self.twins()
        if twins["exact"] == twins["near"] == 0:
            return "Twins (entities with identical or nearly identical rows): none."
        example = f" (such as {listed(twins['example'], 2)})" if twins["example"] else ""
        text = f"Twins: {entities(twins['exact'])} with an identical row{example}"
        if twins["near"] is None:
            text += "; the table is too long to search for near twins."
        else:
            text += f", and {twins['near']:,} more with a nearly identical one."
        if twins["exact"] or twins["near"]:
            return Message(
                text, " Across a split they flatter an evaluation; ", KEEP_TWINS_TOGETHER, "."
            )
        return text


def _section(title: str, notes: Sequence[str]) -> list[Block]:
    return [[f"{title}:", *(Message("- ", note) for note in notes)]] if notes else []


def _features(data: Dataset) -> pd.DataFrame:
    columns = data.columns
    return pd.DataFrame(
        {
            "feature": data.features.flat,
            "support": columns.count.astype(np.int64),
            **{name: getattr(columns, name) for name in ("mean", "std", "min", "max")},
            "lower": data.bounds.lower,
            "upper": data.bounds.upper,
            "constant": ~columns.varies,
        }
        | (
            {}
            if data.descriptions is None
            else {"description": [t or None for t in data.descriptions]}
        )
        | ({} if data.errors is None else {"stderr": data.typical_errors})
    )


def _entities(data: Dataset) -> pd.DataFrame:
    near = pd.Series(pd.NA, data.entities.index, dtype="boolean")
    if len(data.entities) <= MOST_ROWS_SEARCHED:
        near = find_twins(data)["near"].astype("boolean")
    exact = np.bincount(data.twin_codes)[data.twin_codes] > 1
    return pd.DataFrame(
        {"n_features": data.real_counts, "exact_twin": exact, "near_twin": near.array},
        data.entities.index,
    )


def _correlations(data: Dataset, top: int) -> pd.DataFrame:
    if len(data.features) > MAX_FEATURES:
        data = data.among(data.some_features(_FEATURES_PAIRED))
    a, b, r, n = strongest_pairs(data, top)
    names = data.features.flat
    return pd.DataFrame({"a": names[a], "b": names[b], "r": r, "n": n})
