"""Asking for runs and taking their results, with no terminal and no cluster in between."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skillinfer._fits import fits_of
from skillinfer._present.blocks import Block, Displayed
from skillinfer._present.words import listed
from skillinfer._support.errors import recording, warn
from skillinfer._support.progress import progress_bar
from skillinfer._support.threads import count_threads
from skillinfer._table.groups import Groups, group_codes
from skillinfer._table.labels import PerFeature
from skillinfer.assessment.findings import Findings
from skillinfer.assessment.problem import Problem
from skillinfer.assessment.runs import TOLERATED_FAILURES, Runs
from skillinfer.population import Population
from skillinfer.storage import assessment_json

__all__ = ["Assessment"]

#: In the core's order.
_VERDICTS = np.array(["no result", "better", "worse", "within margin"], dtype=object)


class Assessment(Displayed):
    """Estimates new entities' full scores from a few of their features, in a few rounds.

    A run is the measurement of one feature of one entity. Call `ask` for a round's runs, make
    them, and `tell` their results, until `ask` gives no more.

    Args:
        pop: The table of earlier entities.
        entities: The new entities' names.
        budget: The most to ask for, over all entities: in runs, or in the units of `costs`.
        goal: "score" estimates every entity, "best" drops the hopeless ones early, and "gap"
            compares each with `baseline`. Higher is better.
        target: The score: a mean of these features, or with these weights; by default of all.
        costs: Of one run of each feature. A feature without a cost is never run.
        level: Of the intervals and the verdicts.
        width: For a score, stop an entity once its interval is no wider than this.
        baseline: For a gap: one of `entities`, or a row of the table, which is not run again.
        margin: For a gap, the largest difference that does not matter.
        groups: An attribute's name or a Series. Calibration holds whole groups of rows out.
        seed: Fixes the draws.
        state: A file to resume from if it exists, and to save to after every change.
        n_threads: By default the population's.
        progress: Show that the calibration is running.

    Examples:
        >>> from skillinfer import datasets
        >>> run = Assessment(datasets.onet(), ["new"], budget=12)
        >>> while len(batch := run.ask()):
        ...     run.tell(batch.assign(value=0.5))
        >>> run.results()["n_measured"].to_dict()
        {'new': 12}
    """

    def __init__(
        self,
        pop: Population,
        entities: Iterable[Hashable],
        *,
        budget: float,
        goal: str = "score",
        target: PerFeature | Iterable[Hashable] | None = None,
        costs: PerFeature | None = None,
        level: float = 0.95,
        width: float | None = None,
        baseline: Hashable = None,
        margin: float | None = None,
        groups: Groups = None,
        seed: int = 0,
        state: str | os.PathLike[str] | None = None,
        n_threads: int | None = None,
        progress: bool = False,
    ) -> None:
        fits = fits_of(pop)
        self._threads = count_threads(fits.threads if n_threads is None else n_threads)
        self._state = None if state is None else Path(state).expanduser()
        self._pop, self._runs = pop, Runs()
        with recording() as self._notes:
            self._problem = Problem.of(
                fits.data,
                entities,
                budget=budget,
                goal=goal,
                target=target,
                costs=costs,
                level=level,
                width=width,
                baseline=baseline,
                margin=margin,
                seed=seed,
            )
            self._resume()
            self._groups = group_codes(fits.data, groups)
            with progress_bar("Calibrating", None, show=progress):
                self._assessor = self._problem.assessor(self._groups, self._threads)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_assessor"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        with recording(instead_of_raising=True):
            self._assessor = self._problem.assessor(self._groups, self._threads)

    def ask(self) -> pd.DataFrame:
        """The runs to make now, in the columns entity and feature; none once it is finished.

        Until a round's results are all told, it returns those that are still awaited.
        """
        self._resume()
        if not self._runs.is_awaited.any():
            planned = self._assessor.plan(self._runs.numbers, self._threads)
            if len(planned):
                self._keep(self._runs.asking(planned))
        return self.runs().loc[self._runs.is_awaited, ["entity", "feature"]].reset_index(drop=True)

    def tell(self, results: pd.DataFrame) -> None:
        """Take in any of the awaited results: all of these, or none if one is faulty.

        The columns are entity, feature and value, and if known stderr. A missing value reports a
        failed run, which counts against the budget and is not asked for again.
        """
        self._resume()
        self._keep(self._runs.told(results, self._problem))

    def results(self) -> pd.DataFrame:
        """What is known of each entity so far.

        Returns:
            A row for each entity: the score's `estimate`, with `ci_lower` and `ci_upper`;
            `n_measured`; `outside`, whether it is unlike the table's entities; and `p_best`, its
            chance of being the best. A gap adds `gap`, `gap_lower`, `gap_upper` and `verdict`:
            "better", "worse", "within margin" or "no result"; "open" while it is being measured;
            or "baseline".
        """
        self._resume()
        problem, runs = self._problem, self._runs
        numbers = self._assessor.results(runs.numbers, self._threads)
        bounds = problem.bounds.combined(problem.weights[None])
        table = pd.DataFrame(
            bounds.clip(numbers[:, :3]),
            problem.entities.flat.rename("entity"),
            ["estimate", "ci_lower", "ci_upper"],
        )
        table["n_measured"] = np.bincount(runs.entity[runs.is_measured], minlength=len(table))
        table["outside"], table["p_best"] = numbers[:, 4] != 0, numbers[:, 3]
        has_rivals = problem.n_listed > 1 or problem.baseline is None
        if not has_rivals or np.isnan(numbers[runs.entity[runs.is_awaited], 0]).any():
            table["p_best"] = np.nan
        if problem.baseline is not None:
            reach = bounds.upper - bounds.lower
            table[["gap", "gap_lower", "gap_upper"]] = numbers[:, 5:8].clip(-reach, reach)
            verdicts = _VERDICTS[numbers[:, 8].astype(np.int64)]
            if not self.is_finished:
                verdicts[verdicts == _VERDICTS[0]] = "open"
            verdicts[self._awaits_results()] = "open"
            verdicts[problem.baseline] = "baseline"
            table["verdict"] = verdicts
        self._warn_of_failures()
        return table.iloc[: problem.n_listed]

    def runs(self) -> pd.DataFrame:
        """Every run asked for so far.

        The columns are entity, feature, round, drawn (at random, and not chosen), cost, value,
        stderr, and status: "awaited", "measured" or "failed".
        """
        self._resume()
        return self._runs.to_frame(self._problem)

    @property
    def is_finished(self) -> bool:
        """Whether `ask` has nothing more to ask."""
        self._resume()
        runs = self._runs
        return not (runs.is_awaited.any() or len(self._assessor.plan(runs.numbers, self._threads)))

    def blocks(self) -> list[Block]:
        """What is printed: the conclusion with its caveats and its cost, and then the results."""
        return self._findings().blocks()

    def to_dict(self) -> dict[str, Any]:
        """The results, the spending and the conclusion as plain values for JSON."""
        return self._findings().to_dict()

    def report(
        self,
        path: str | os.PathLike[str],
        *,
        title: str = "Assessment",
        notes: Sequence[str] | None = None,
    ) -> None:
        """Write one self-contained HTML page. It carries `notes`, by default this run's."""
        from skillinfer.assessment.page import write_page

        with recording() as latest:
            findings = self._findings()
        if notes is None:
            notes = list(dict.fromkeys([*self._pop.notes, *self._notes, *latest]))
        write_page(path, findings, self._pop, title=title, notes=notes)

    def _findings(self) -> Findings:
        results, runs = self.results(), self.runs()
        failures = self._runs.many_failures(self._problem)
        return Findings(self._problem, results, runs, failures, self.is_finished)

    def _awaits_results(self) -> np.ndarray:
        """For each entity: whether a result of its own, or its baseline's to match, is awaited."""
        runs = self._runs
        of_baseline = runs.feature[runs.is_awaited & (runs.entity == self._problem.baseline)]
        is_open = runs.is_awaited | np.isin(runs.feature, of_baseline)
        return np.isin(np.arange(len(self._problem.entities)), runs.entity[is_open])

    def _warn_of_failures(self) -> None:
        if len(many := self._runs.many_failures(self._problem)):
            warn(
                f"Over {TOLERATED_FAILURES:.0%} of the runs failed for "
                f"{listed(many.index, 3)}. They are taken as missing at random: if "
                "runs fail where an entity is weak, its estimate is too high."
            )

    def _resume(self) -> None:
        """Another process may have told results since this one last looked."""
        if self._state is not None and self._state.exists():
            read = partial(Runs.from_stored, problem=self._problem)
            self._runs = assessment_json.load(self._state, self._problem.settings(), read)

    def _keep(self, runs: Runs) -> None:
        if self._state is not None:
            stored = runs.to_stored(self._problem)
            assessment_json.save(self._state, self._problem.settings(), stored)
        self._runs = runs
