"""What an evaluation of methods shows: its answer, scores, slices and page."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any

import pandas as pd

from skillinfer._fits import fits_of
from skillinfer._present.blocks import Answering, Block
from skillinfer._present.checklist import Checklist
from skillinfer._present.gaps import HOW_TO_READ, shown_gaps
from skillinfer._present.plain import json_ready
from skillinfer._present.rounding import interval_columns, percents, rounded, shared_noise
from skillinfer._present.words import counted, listed, unknown_label
from skillinfer.evaluation import slice_errors
from skillinfer.evaluation.gaps_kept import findings, gap_sentence, group_gaps
from skillinfer.methods.registry import MethodLike
from skillinfer.metrics import HIGHER_IS_BETTER, NOMINAL_COVERAGE
from skillinfer.population import Population
from skillinfer.validation import answers, procedure
from skillinfer.validation.conclusions import TRIVIAL, Conclusion, beats, conclude
from skillinfer.validation.coverage import of_cells
from skillinfer.validation.held_out import (
    attribute_of,
    held_out_predictions,
)
from skillinfer.validation.options import HeldOutOptions, overridden
from skillinfer.validation.scrutiny import Scrutiny
from skillinfer.validation.verdicts import compare, summarize

__all__ = ["Evaluation"]


_CELL_KEYS = ("feature", "category", "truth")
_METRICS_IN_80_COLUMNS = 3
_MOST_PRINTED_SLICES = 15
_ERRORS_IN_WORDS = {"mae": "average error (mae)", "rmse": "root mean square (rmse)"}
_FOR_SCALES = (
    "These are single features. The command select, or evaluate_selection, tests the gaps in a "
    "short form's targets."
)


class Evaluation(Answering):
    """What `evaluate` found. It prints its answer as `skillinfer evaluate` does."""

    def __init__(
        self,
        pop: Population,
        results: pd.DataFrame,
        metric: str,
        methods: Mapping[str, MethodLike],
        options: HeldOutOptions,
        slice_keys: Mapping[str, Any],
        scrutiny: Scrutiny,
        notes: Sequence[str],
    ) -> None:
        self._pop, self._methods, self._options = pop, methods, options
        self._slice_keys, self._scrutiny = slice_keys, scrutiny
        #: The rows of `held_out_evaluation`, one for each split, entity, fraction and method.
        self.results = results
        #: The metric that the methods are ranked by.
        self.metric = metric
        #: Each method's mean and spread on each metric, from `summarize`.
        self.summary = summarize(results)
        #: The gap and the verdict for each pair of methods, from `compare`.
        self.comparisons = compare(results, metric)
        #: A `Conclusion` for each fraction observed.
        self.conclusions = conclude(results, metric)
        #: The coverage of the 90% intervals on the strongest and the weakest fifth of the entities.
        self.extremes = scrutiny.extremes
        #: The entity, feature and value of any few cells that decide the scores by themselves.
        self.ruling_cells = scrutiny.ruling_cells
        #: The population's notes, and the warnings of this run.
        self.notes = tuple(dict.fromkeys([*pop.notes, *notes]))

    @property
    def leader(self) -> str:
        """The method with the best mean, at the first fraction observed."""
        return self.conclusions[0].leader

    @cached_property
    def cells(self) -> pd.DataFrame:
        """The leader's `held_out_predictions`, from a second run that is not checkpointed."""
        options = overridden(self._options, checkpoint=None)
        methods = {self.leader: self._methods[self.leader]}
        return held_out_predictions(self._pop, methods=methods, **options)

    @cached_property
    def slices(self) -> dict[str, pd.DataFrame]:
        """The errors of `cells` for each name in `by`; without it, by truth, feature and group."""
        groups = self._options.get("groups")
        usual = ["truth", "feature", *([groups] if isinstance(groups, str) else [])]
        keys = self._slice_keys or keys_to_slice_by(self._pop.attributes, usual)
        return {name: slice_errors(self.cells, key) for name, key in keys.items()}

    @cached_property
    def group_gaps(self) -> dict[str, pd.DataFrame]:
        """`evaluation.group_gaps` of `cells`, for each attribute or Series in `by`."""
        found, data = {}, fits_of(self._pop).data
        own = dict(data.attributes.items())
        for name, key in self._slice_keys.items():
            # A Series that is not by entity may put one entity's cells in several groups.
            if isinstance(key, pd.Series) and not key.index.equals(self.cells.index):
                is_own = key.name in own and key.equals(own[key.name])
                found[name] = group_gaps(
                    self.cells, attribute_of(data, key.name) if is_own else key
                )
        return found

    def checklist(self) -> Checklist:
        """Ten points of a sound evaluation, judged from what was really done."""
        return procedure.checklist_of(
            self.results.attrs,
            baseline="The training mean (prior)",
            leader=self.leader,
            tied=list(dict.fromkeys(name for each in self.conclusions for name in each.tied))
            or ([] if len(self.comparisons) else [TRIVIAL]),
            shown=("slices", "worst") if "slices" in vars(self) else (),
        )

    def overview(self, *, details: bool = False) -> list[Block]:
        """What is printed: the answer's lines, a small table, and any slices of `by`.

        With `details`, every metric and every gap follows, as with the command's `--details`.
        """
        blocks: list[Block] = [self._answer(), self._main_scores(), *self._slice_blocks()]
        if not details:
            return [*blocks, self._test_lines()]
        blocks += [self._procedure(), *self._score_tables()]
        if len(self.comparisons):
            title = f"The gaps in {self.metric}. {HOW_TO_READ}"
            blocks += [title, shown_gaps(self.comparisons)]
        return [*blocks, *self._scrutiny.details()]

    def blocks(self) -> list[Block]:
        """The full record as lines and DataFrames: the procedure first, and the verdict last."""
        scores = [*self._score_tables(), *self._slice_blocks(), *self._scrutiny.blocks()]
        verdict = [*(each.sentence for each in self.conclusions), *self._distortions()]
        return [self._procedure(), *scores, verdict]

    def to_dict(self) -> dict[str, Any]:
        """The findings as plain values for JSON, with the slices if they have been asked for."""
        slices = self.slices if self._slice_keys or "slices" in vars(self) else {}
        whole = {
            "settings": self.results.attrs,
            "summary": self.summary.to_dict("records"),
            "comparisons": self.comparisons.to_dict("records"),
            "slices": _records(slices),
            "group_gaps": _records(self.group_gaps),
            **self._scrutiny.to_dict(),
            "verdicts": [asdict(conclusion) for conclusion in self.conclusions],
        }
        return dict(json_ready(whole))

    def report(
        self,
        path: str | os.PathLike[str],
        *,
        title: str = "Evaluation",
        notes: Sequence[str] | None = None,
    ) -> None:
        """Write one self-contained HTML page. It carries `notes`, by default this run's."""
        from skillinfer.validation.pages import evaluation_sections, write_page

        sections = evaluation_sections(
            [f"The table has {fits_of(self._pop).data}.", *self._procedure()],
            main_scores=self._main_scores(),
            results=self.results,
            summary=self.summary,
            gaps=self.comparisons,
            metric=self.metric,
            leader=self.leader,
            cells=self.cells,
            slices=self.slices,
        )
        for name in self.group_gaps:
            sections[f"Gaps by {name} that {self.leader} keeps"] = [*self._gap_blocks(name)]
        write_page(path, title, self._answer(), self.checklist(), sections, self.notes, notes)

    def _answer(self) -> list[str]:
        attrs, lines = self.results.attrs, list[str]()
        by_rmse = self.comparisons if self.metric == "rmse" else compare(self.results, "rmse")
        choices = [
            answers.choice_lines(each, self.metric, _at(self.comparisons, each), attrs["n_splits"])
            for each in self.conclusions
        ]
        is_one_choice = all(choice == choices[0] for choice in choices)
        for found, choice in zip(self.conclusions, choices, strict=True):
            if not is_one_choice:
                lines += [f"With {procedure.share_text(found.frac_observed)} observed:", *choice]
            elif not lines:
                lines += choice
            lines += self._error_lines(found, _at(by_rmse, found))
        if is_one_choice:  # a line that several fractions share stands once, after them all
            lines = list(dict.fromkeys(lines[::-1]))[::-1]
        lines += self._scrutiny.without_ruling_cells()
        method = self._best_method(self.conclusions[0])
        if all(each.method != method for each in self._scrutiny.coverages):
            lines.append(f"{method} gives no intervals.")
        return [*lines, *self._scrutiny.interval_lines(method), *self._distortions()]

    def _best_method(self, found: Conclusion) -> str:
        """The leader, or the best of the others if that is the guess of the average."""
        removed = found.error_removed
        is_other = found.leader == TRIVIAL and removed
        return max(removed, key=removed.__getitem__) if is_other else found.leader

    def _error_lines(self, found: Conclusion, by_rmse: pd.DataFrame) -> list[str]:
        attrs, method = self.results.attrs, self._best_method(found)
        errors = _at(self.summary, found).query("metric == 'mae'").set_index("method")["mean"]
        if method == TRIVIAL or method not in errors or TRIVIAL not in errors:
            return []
        ours, guessed = answers.error_texts(
            errors[method], errors[TRIVIAL], normalize=attrs["normalize"]
        )
        given = f"{procedure.share_text(found.frac_observed)} of an entity's values"
        if attrs["observe"]:
            given = counted(len(attrs["observe"]), "feature")
        # On another metric, the choice has said nothing of this gap.
        is_unsure = TRIVIAL not in (found.leader, *found.tied) and not beats(
            method, TRIVIAL, by_rmse
        )
        doubt = f"; {method} is not shown to beat that" if is_unsure else ""
        return [
            f"Given {given}, {method} is typically off by {ours}.",
            f"Guessing each feature's average ({TRIVIAL}) is off by {guessed}{doubt}.",
        ]

    def _main_scores(self) -> pd.DataFrame:
        coverage, tables = "calibration_coverage", []
        shown = list(dict.fromkeys(["mae", "rmse", self.metric]))
        for found in self.conclusions:
            rows = _at(self.summary, found)
            table = procedure.spreads(rows, "method", [name for name in shown if name != coverage])
            # By entity, as in the answer. In a mean over splits, small folds outvote a large one.
            shares = {each.method: each.coverage for each in of_cells(_at(self.results, found))}
            table["inside 90% interval"] = percents(pd.Series(shares, table.index, float))
            tables.append(table.rename(columns=_ERRORS_IN_WORDS))
        if len(tables) == 1:
            return tables[0]
        fractions = [procedure.share_text(each.frac_observed) for each in self.conclusions]
        return pd.concat(tables, keys=fractions, names=["observed"]).fillna("n/a").reset_index()

    def _test_lines(self) -> list[str]:
        attrs = self.results.attrs
        lines = [procedure.tested_on(procedure.splits_text(attrs, self._options))]
        if attrs["n_splits"] > 1:
            lines[0] += " ± is the spread over them."
        if skipped := sum(attrs["n_skipped"]):
            lines.append(f"{counted(skipped, 'case')} had to be skipped, for lack of values.")
        return lines

    def _distortions(self) -> list[str]:
        distorted = {name: gaps for name, gaps in self.group_gaps.items() if len(findings(gaps))}
        lines = [gap_sentence(gaps, name) for name, gaps in distorted.items()]
        return [*lines, _FOR_SCALES] if distorted else lines

    def _slice_blocks(self) -> Iterator[Block]:
        for name in self.slices if self._slice_keys else ():
            yield from _errors_by_slice(self.slices[name], f"Errors of {self.leader} by {name}")
            yield from self._gap_blocks(name)

    def _gap_blocks(self, name: str) -> list[Block]:
        if name not in self.group_gaps:
            return []
        gaps = self.group_gaps[name]
        if (found := findings(gaps)).empty:
            return [gap_sentence(gaps, name)]
        title = f"Gaps by {name} that {self.leader} distorts, in the table's units"
        if len(found) > _MOST_PRINTED_SLICES:
            title += f", the clearest {_MOST_PRINTED_SLICES} of {len(found):,}"
        found = found.head(_MOST_PRINTED_SLICES)
        noise = shared_noise(found["ci_upper"] - found["ci_lower"])
        shown = found[["against"]].assign(
            true=list(map(rounded, found["true_gap"], noise)),
            predicted=list(map(rounded, found["predicted_gap"], noise)),
            kept=percents(found["kept"]),
            finding=found["finding"],
        )
        several = len(self.results.attrs["frac_observed"]) > 1
        shown = procedure.with_shares_observed(shown.droplevel([0] if several else [0, 1]))
        shown = shown.reset_index(allow_duplicates=True)
        return [f"{title}:", shown]

    def _procedure(self) -> list[str]:
        attrs = self.results.attrs
        shares = ", ".join(map(procedure.share_text, attrs["frac_observed"]))
        revealed = listed(attrs["observe"]) if attrs["observe"] else f"{shares} of its features"
        noise = attrs["obs_noise"]
        noise = f"up to {max(noise):g}" if isinstance(noise, list) else f"{noise:g}"
        units = "on a 0–1 scale" if attrs["normalize"] else "in the table's units"
        skipped = counted(sum(attrs["n_skipped"]), "case")
        return [
            f"{procedure.splits_text(attrs, self._options)}. A held-out entity "
            f"reveals {revealed}, with noise {noise}, and is scored on the rest.",
            f"{self._scrutiny.twins_text(attrs)} {skipped} had to be skipped.",
            f"Scores are the mean ± the standard deviation over the splits, {units}. "
            f"calibration_coverage is the share inside an interval, ideally {NOMINAL_COVERAGE:g}.",
        ]

    def _score_tables(self) -> Iterator[Block]:
        metrics = list(HIGHER_IS_BETTER)
        for _, rows in (by_fraction := self.summary.groupby("frac_observed", sort=False)):
            if by_fraction.ngroups > 1:
                yield f"With {procedure.share_text(rows['frac_observed'].iloc[0])} observed:"
            for start in range(0, len(metrics), _METRICS_IN_80_COLUMNS):
                some = metrics[start : start + _METRICS_IN_80_COLUMNS]
                if not (table := procedure.spreads(rows, "method", some)).empty:
                    yield table


def _at(table: pd.DataFrame, found: Conclusion) -> pd.DataFrame:
    return table[table["frac_observed"] == found.frac_observed]


def _records(tables: Mapping[str, pd.DataFrame]) -> dict[str, Any]:
    return {
        name: table.reset_index(allow_duplicates=True).to_dict("records")
        for name, table in tables.items()
    }


def _errors_by_slice(table: pd.DataFrame, title: str) -> list[Block]:
    fractions = table.index.get_level_values("frac_observed").nunique()
    table = table.droplevel([0] if fractions > 1 else [0, 1])
    if len(table) > _MOST_PRINTED_SLICES:
        title += f", the worst {_MOST_PRINTED_SLICES} of {len(table):,}"
        table = table.nlargest(_MOST_PRINTED_SLICES, "mae")
    error, interval = interval_columns(table["mae"], table["ci_lower"], table["ci_upper"])
    columns = {
        "cells": table["n"].to_numpy(),
        "average error": error,
        "its 95% interval": interval,
        "inside 90% interval": percents(table["coverage"]),
    }
    if table["small"].any():
        columns["note"] = ["few entities" if is_small else "" for is_small in table["small"]]
    shown = pd.DataFrame(columns, table.index)
    return [f"{title}, in the table's units:", procedure.with_shares_observed(shown)]


def keys_to_slice_by(attributes: pd.DataFrame, by: object) -> dict[str, Any]:
    """What `slice_errors` takes for each, by name."""
    known: dict[Hashable, Any] = dict(attributes.items()) | {key: key for key in _CELL_KEYS}
    keys = {}
    for key in [] if by is None else by if isinstance(by, list) else [by]:
        if isinstance(key, pd.Series):
            keys[str(key.name or "slice")] = key
        elif isinstance(key, Hashable) and key in known:
            keys[str(key)] = known[key]
        else:
            raise unknown_label("attribute to slice by", key, known)
    return keys
