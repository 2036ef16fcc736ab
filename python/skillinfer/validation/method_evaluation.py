"""A whole evaluation of methods: scores, conclusion, where the errors are, and a page."""

from __future__ import annotations

import math
import os
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any, Unpack

import pandas as pd

from skillinfer._fits import fits_of
from skillinfer._present.blocks import Block, Displayed, lines_of
from skillinfer._present.checklist import Checklist
from skillinfer._present.plain import json_ready
from skillinfer._present.rounding import rounded
from skillinfer._present.words import counted, listed, unknown_label
from skillinfer._support.errors import recording
from skillinfer._table.misleading import warn_of_flattering_columns
from skillinfer.evaluation import slice_errors
from skillinfer.evaluation.gaps_kept import findings, gap_sentence, group_gaps
from skillinfer.methods.registry import MethodLike
from skillinfer.metrics import HIGHER_IS_BETTER, MAPE, NOMINAL_COVERAGE
from skillinfer.population import Population
from skillinfer.validation import doubts, procedure
from skillinfer.validation.conclusions import TRIVIAL, conclude
from skillinfer.validation.coverage import Coverage, of_cells
from skillinfer.validation.held_out import (
    BASELINES,
    attribute_of,
    held_out_evaluation,
    held_out_predictions,
)
from skillinfer.validation.options import HeldOutOptions, SplitOptions, for_several_runs, overridden
from skillinfer.validation.scrutiny import Scrutiny
from skillinfer.validation.verdicts import check_metric, compare, summarize

__all__ = ["Evaluation", "evaluate"]


_CELL_KEYS = ("feature", "category", "truth")
_METRICS_IN_80_COLUMNS = 3
_MOST_PRINTED_SLICES = 15
_FOR_SCALES = (
    "These are single features. The command select, or evaluate_selection, tests the gaps in a "
    "short form's targets."
)


def evaluate(
    pop: Population,
    *,
    methods: Iterable[MethodLike] | Mapping[str, MethodLike] = ("adaptive", *BASELINES),
    metric: str = "rmse",
    by: Hashable | pd.Series[Any] | list[Any] = None,
    extremes: bool = True,
    mape: bool = False,
    **options: Unpack[HeldOutOptions],
) -> Evaluation:
    """Run `held_out_evaluation`, and say what it found, as `skillinfer evaluate` does.

    Args:
        pop: The population.
        methods: As in `held_out_evaluation`. "prior" is always added.
        metric: What the conclusion is on.
        by: Slice the leader's errors by "feature", "category", "truth", attributes or Series.
            For the last two, also test how much of each gap between the groups it keeps.
        extremes: Also test the intervals on the strongest and the weakest fifth: two more splits.
        mape: Show that metric too, though the conclusion is on another.
        options: The other arguments of `held_out_evaluation`.
    """
    metric = check_metric(metric, HIGHER_IS_BETTER)
    fits, options = fits_of(pop), for_several_runs(options)
    fits.data.require_rows("an evaluation")
    keys = _slice_keys(fits.data.attributes, by)
    named = fits.resolve_all(methods)
    named.setdefault(TRIVIAL, fits.resolve(TRIVIAL))

    def score_again(other: Population) -> tuple[pd.Series[float], str]:
        unkept = overridden(options, checkpoint=None)
        again = held_out_evaluation(other, methods=named, mape=metric == MAPE, **unkept)
        return _mean_errors(again), " ".join(each.sentence for each in conclude(again, metric))

    def measure_coverage(beyond: SplitOptions) -> list[Coverage]:
        with_intervals = {each.method: named[each.method] for each in coverages}
        return of_cells(held_out_evaluation(pop, methods=with_intervals, **beyond))

    with recording() as notes:
        warn_of_flattering_columns(fits.data, pop.notes)
        results = held_out_evaluation(pop, methods=named, mape=mape or metric == MAPE, **options)
        doubts.warn_of_siblings(named.values(), fits.data, options)
        coverages = of_cells(results)
        scrutiny = Scrutiny.of(
            fits.data,
            results,
            options,
            scores=_mean_errors(results),
            score_again=score_again,
            coverages=coverages,
            measure_coverage=measure_coverage if extremes and coverages else None,
        )
    return Evaluation(pop, results, metric, named, options, keys, scrutiny, notes)


def _mean_errors(results: pd.DataFrame) -> pd.Series[float]:
    return results.groupby("method", sort=False)["rmse"].mean()


def _slice_keys(attributes: pd.DataFrame, by: object) -> dict[str, Any]:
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


class Evaluation(Displayed):
    """Made by `evaluate`. It prints as the command does."""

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
        #: The rows of `held_out_evaluation`, and what the functions of these names make of them.
        self.results, self.metric = results, metric
        self.summary = summarize(results)
        self.comparisons = compare(results, metric)
        self.conclusions = conclude(results, metric)
        #: The coverage on the strongest and the weakest fifth, and any cells that rule the scores.
        self.extremes, self.ruling_cells = scrutiny.extremes, scrutiny.ruling_cells
        #: The population's notes, and the warnings of this run.
        self.notes = tuple(dict.fromkeys([*pop.notes, *notes]))

    @property
    def leader(self) -> str:
        """The method with the best mean, at the first fraction observed."""
        return self.conclusions[0].leader

    @cached_property
    def cells(self) -> pd.DataFrame:
        """The leader's `held_out_predictions`: a second run, which is not checkpointed."""
        options = overridden(self._options, checkpoint=None)
        methods = {self.leader: self._methods[self.leader]}
        return held_out_predictions(self._pop, methods=methods, **options)

    @cached_property
    def slices(self) -> dict[str, pd.DataFrame]:
        """The errors of `cells` for each name in `by`; without it, by truth, feature and group."""
        groups = self._options.get("groups")
        usual = ["truth", "feature", *([groups] if isinstance(groups, str) else [])]
        keys = self._slice_keys or _slice_keys(self._pop.attributes, usual)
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
            errors_shown="slices" in vars(self),
        )

    def blocks(self) -> list[Block]:
        blocks: list[Block] = [self._procedure(), *self._score_tables()]
        for name in self.slices if self._slice_keys else ():
            blocks += _slice_blocks(self.slices[name], f"Errors of {self.leader} by {name}")
            blocks += self._gap_blocks(name)
        return [*blocks, *self._scrutiny.blocks(), self._verdict()]

    def to_dict(self) -> dict[str, Any]:
        """As plain values for JSON, with the slices if they have been asked for."""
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
            [str(fits_of(self._pop).data), *self._procedure()],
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
        verdict = [*self._verdict(), *lines_of(self._scrutiny.blocks())]
        notes = self.notes if notes is None else notes
        write_page(path, title, verdict, self.checklist(), notes, sections)

    def _verdict(self) -> list[str]:
        distorted = {name: gaps for name, gaps in self.group_gaps.items() if len(findings(gaps))}
        lines = [each.sentence for each in self.conclusions]
        lines += [gap_sentence(gaps, name) for name, gaps in distorted.items()]
        return [*lines, _FOR_SCALES] if distorted else lines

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
        noise = found["ci_upper"] - found["ci_lower"]
        shown = found[["against"]].assign(
            true=list(map(rounded, found["true_gap"], noise)),
            predicted=list(map(rounded, found["predicted_gap"], noise)),
            kept=["n/a" if math.isnan(share) else f"{share:.0%}" for share in found["kept"]],
            finding=found["finding"],
        )
        several = len(self.results.attrs["frac_observed"]) > 1
        shown = shown.droplevel([0] if several else [0, 1]).reset_index(allow_duplicates=True)
        return [f"{title}:", shown]

    def _procedure(self) -> list[str]:
        attrs = self.results.attrs
        shares = ", ".join(f"{100 * share:g}%" for share in attrs["frac_observed"])
        revealed = listed(attrs["observe"]) if attrs["observe"] else f"{shares} of its features"
        noise = attrs["obs_noise"]
        noise = f"up to {max(noise):g}" if isinstance(noise, list) else f"{noise:g}"
        units = "on a 0–1 scale" if attrs["normalize"] else "in the table's units"
        skipped = counted(sum(attrs["n_skipped"]), "case")
        return [
            f"{procedure.splits_text(attrs, self._options)}. A held-out entity "
            f"reveals {revealed}, with noise {noise}, and is scored on the rest.",
            f"{self._scrutiny.twins_text(attrs)} {skipped} had to be skipped.",
            f"Scores are mean ± std over splits, {units}. Coverage should be {NOMINAL_COVERAGE:g}.",
        ]

    def _score_tables(self) -> Iterator[Block]:
        metrics = list(HIGHER_IS_BETTER)
        for _, rows in (by_fraction := self.summary.groupby("frac_observed", sort=False)):
            if by_fraction.ngroups > 1:
                yield f"With {100 * rows['frac_observed'].iloc[0]:g}% observed:"
            for start in range(0, len(metrics), _METRICS_IN_80_COLUMNS):
                some = metrics[start : start + _METRICS_IN_80_COLUMNS]
                if not (table := procedure.spreads(rows, "method", some)).empty:
                    yield table


def _records(tables: Mapping[str, pd.DataFrame]) -> dict[str, Any]:
    return {
        name: table.reset_index(allow_duplicates=True).to_dict("records")
        for name, table in tables.items()
    }


def _slice_blocks(table: pd.DataFrame, title: str) -> list[Block]:
    fractions = table.index.get_level_values("frac_observed").nunique()
    table = table.droplevel([0] if fractions > 1 else [0, 1])
    if len(table) > _MOST_PRINTED_SLICES:
        title += f", the worst {_MOST_PRINTED_SLICES} of {len(table):,}"
        table = table.nlargest(_MOST_PRINTED_SLICES, "mae")
    columns = ["n", "mae", "ci_lower", "ci_upper", "coverage", "small"]
    return [f"{title}, in the table's units:", table[columns]]
