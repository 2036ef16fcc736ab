"""The whole procedure for any scikit-learn-style estimator, with a guarded test set."""

from __future__ import annotations

import os
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor

from skillinfer._present.blocks import Block, Displayed, lines_of
from skillinfer._present.checklist import NO_CONFUSION, SMALL_DATA, TWO_FOLDS, Checklist
from skillinfer._present.words import unknown_label
from skillinfer._support.checks import check_count, check_share
from skillinfer._support.errors import OptionError, warn
from skillinfer.evaluation import _setup, fitting, scorable, splitting
from skillinfer.evaluation._words import metric_words
from skillinfer.evaluation.bootstrap import resample
from skillinfer.evaluation.checklist import checklist_of
from skillinfer.evaluation.final import Final
from skillinfer.evaluation.intervals import Codes
from skillinfer.evaluation.leaks import find_leak
from skillinfer.evaluation.ledger import Ledger, Look, fingerprint
from skillinfer.evaluation.results import Results, SearchResults
from skillinfer.evaluation.runs import BASELINE, Runs
from skillinfer.evaluation.scoreboard import LEVEL
from skillinfer.evaluation.scoring import METRICS

__all__ = ["Study"]


_VALIDATION_SHARE = 0.2


@dataclass(frozen=True)
class _Round:
    """One call of compare or search."""

    models: Mapping[str, Any]
    runs: Runs
    results: Results
    token: str

    def candidate(self, name: str) -> str:
        """Tells this model from another of the same name, also in another process."""
        return f"{self.token}:{name}"


class Study(Displayed):
    """Set test rows aside at once, choose a model on the others, and score it once.

    Rows are shuffled, so a study does not suit forecasting.

    Args:
        X: The input: a DataFrame, array, sparse matrix or list.
        y: One target for each row. pandas objects are matched by label.
        test_size: The share of rows that is set aside.
        groups: A group for each row. Rows of one group stay together in every split and resample.
        task: "regression" or "classification". By default text, booleans, categories and up to 20
            recurring whole numbers are taken for classes, which are stratified.
        metric: "mae" (the default), "rmse", "mse", "mape", "r2" or "r_squared", "accuracy" (the
            default for classes), "balanced_accuracy", a scikit-learn scorer's name, or the result
            of `make_scorer`. It is never shown negated.
        seed: Fixes the test rows and the folds, and is the models' first seed.
        ledger: A file that remembers, across restarts, whether this data's test set is spent.

    Attributes:
        task: The task, as given or guessed.
        metric: The metric's name.

    Examples:
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> study = Study(*load_diabetes(return_X_y=True))
        >>> results = study.compare({"ridge": Ridge(0.1)}, seeds=1)
        >>> results.winner, results.beats_baseline, round(study.final().score)
        ('ridge', True, 45)
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        test_size: float = 0.15,
        groups: Any = None,
        task: str | None = None,
        metric: object = None,
        seed: int = 0,
        ledger: str | os.PathLike[str] | None = None,
    ) -> None:
        test_size, seed = check_share(test_size, "test_size"), check_count(seed, "seed", least=0)
        self._inputs, self._data = _setup.read_problem(X, y, groups, task, metric)
        self._seed = seed
        self._rounds: list[_Round] = []
        self._shown: set[str] = set()
        every = np.arange(len(self._data.truth))
        self._train, self._test = splitting.hold_out(self._data, every, test_size, seed)
        data = "" if ledger is None else fingerprint(self._inputs, self._data.truth)
        self._ledger = Ledger(ledger, data=data, split=fingerprint(self._test))
        self.task, self.metric = self._data.task, self._data.metric.name
        self._unscorable = scorable.final_fault(self._data, (self._train, self._test))
        self._data = replace(self._data, leak=find_leak(self._inputs, self._data, self._train))
        for note in filter(None, (self._unscorable, self._data.leak)):
            warn(note)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_shown" in state:
            return
        # Version 0.1 left the runs and what was shown with the results, and had plainer metrics.
        self._shown, self._unscorable = set(), ""
        for at, each in enumerate(self._rounds):
            results = vars(each.results)
            self._shown |= results["_shown"]
            results["_shown"] = self._shown
            self._rounds[at] = _Round(each.models, results["_runs"], each.results, each.token)
        if self._data.metric.built_in:
            self._data = replace(self._data, metric=METRICS[self.metric])

    @property
    def test_rows(self) -> Codes:
        """The positions of the test rows, to keep them out of any work outside the study."""
        return self._test.copy()

    @property
    def spent(self) -> bool:
        """Whether the test rows have been scored."""
        self._ledger.refresh()
        return bool(self._ledger.looks)

    def compare(
        self,
        models: Mapping[str, Any],
        *,
        folds: int | None = 5,
        seeds: int | Sequence[int] = 3,
        n_jobs: int | None = None,
        progress: bool | None = None,
        override: bool = False,
    ) -> Results:
        """Run k-fold for each model and the trivial baseline, outside the test rows.

        Ctrl-C stops the work, also inside estimators that would catch it.

        Args:
            models: Estimators by name. One called "baseline" is added: the mean, or the most
                common class.
            folds: How many folds. None holds out a fifth once, and warns under 3,000 rows.
            seeds: A count or a list. A seed sets every nested random_state; the folds stay fixed.
            n_jobs: joblib's workers. The scores do not depend on it.
            progress: Show a bar on standard error; by default only on a terminal.
            override: Go on although the test set is spent. The results then say so.

        Returns:
            The `Results`, with a verdict on every pair of models.
        """
        if not isinstance(models, Mapping) or not all(isinstance(name, str) for name in models):
            raise ValueError('models must map names to estimators, such as {"ridge": Ridge()}')
        if not models or BASELINE in models:
            raise ValueError(f"give one or more models, and none called {BASELINE!r}: it is added")
        caveat = self._ledger.permit("another comparison", override=override)
        clones, runs = self._run(models, folds, seeds, n_jobs, progress)
        results = Results(runs, caveat=caveat, shown=self._shown)
        self._remember(clones, runs, results)
        return results

    def search(
        self,
        estimator: Any,
        grid: _setup.Grid,
        *,
        folds: int | None = 5,
        seeds: int | Sequence[int] = 3,
        n_jobs: int | None = None,
        progress: bool | None = None,
        override: bool = False,
    ) -> SearchResults:
        """Compare every setting of a grid, written as for GridSearchCV. See `compare`."""
        caveat = self._ledger.permit("another search", override=override)
        estimator = fitting.checked_clone("estimator", estimator, self.task)
        settings = _setup.named_settings(grid)
        models = {name: _setup.with_setting(estimator, each) for name, each in settings.items()}
        clones, runs = self._run(models, folds, seeds, n_jobs, progress)
        results = SearchResults(runs, settings, caveat=caveat, shown=self._shown)
        self._remember(clones, runs, results)
        return results

    def _run(
        self,
        models: Mapping[str, Any],
        folds: int | None,
        seeds: int | Sequence[int],
        n_jobs: int | None,
        progress: bool | None,
    ) -> tuple[dict[str, Any], Runs]:
        data, every_seed = self._data, _setup.seed_list(seeds, self._seed)
        clones = {name: fitting.checked_clone(name, models[name], self.task) for name in models}
        clones[BASELINE] = DummyRegressor() if self.task == "regression" else DummyClassifier()
        if folds is None:
            if len(self._train) < SMALL_DATA:
                warn(f"one validation split of {len(self._train)} rows is mostly noise: use folds")
            splits = [splitting.hold_out(data, self._train, _VALIDATION_SHARE, self._seed)]
        else:
            splits = splitting.k_fold(data, self._train, folds, self._seed)
        scorable.check_splits(data, self._train, splits, self._seed)
        if folds == 2:
            warn(TWO_FOLDS)
        outputs = fitting.fit_all(
            clones, self._inputs, data, splits, every_seed, n_jobs=n_jobs, progress=progress
        )
        held = np.concatenate([test for _, test in splits])
        fold = np.repeat(np.arange(len(splits)), [len(test) for _, test in splits])
        return clones, Runs(
            data=data,
            rows=np.sort(held),
            outputs=outputs,
            seeds=every_seed,
            fold=None if folds is None else fold[np.argsort(held)],
            test_fraction=1 / len(splits),
            resampling_seed=self._seed,
            notes=[data.leak, TWO_FOLDS if folds == 2 else ""],
        )

    def _remember(self, models: Mapping[str, Any], runs: Runs, results: Results) -> None:
        if results.caveat:
            self._ledger.record_retuning()
        self._rounds.append(_Round(models, runs, results, uuid.uuid4().hex))

    def final(self, name: str | None = None, *, override: bool = False) -> Final:
        """Refit a model, by default the last winner, under its first seed, and score the test rows.

        That spends the test set. Asking again gives the same result.

        Args:
            name: A model or setting that was compared.
            override: Score it although the test set is spent. The result then says so.

        Raises:
            TestSetSpent: If the test rows were already scored for another model.
        """
        with self._ledger.exclusive():
            return self._final(name, override)

    def _final(self, name: str | None, override: bool) -> Final:
        looks = self._ledger.looks
        if name is None and not (self._rounds or looks):
            raise ValueError("there is no model to test yet: call compare or search first")
        if name is None:
            name = self._rounds[-1].results.winner if self._rounds else looks[-1].final.name
        source = next((each for each in reversed(self._rounds) if name in each.models), None)
        for look in reversed(looks):
            same = look.candidate == source.candidate(name) if source else look.final.name == name
            if same:
                return look.final
        caveat = self._ledger.permit(f"scoring {name!r}", override=override)
        if source is None:
            raise unknown_label("model", name, (n for each in self._rounds for n in each.models))
        if self._unscorable:
            raise OptionError(self._unscorable)
        final = self._score(source, name, " ".join(filter(None, (self._data.leak, caveat))))
        self._ledger.record(Look(source.candidate(name), final, self._checklist(source, name)))
        return final

    def _score(self, source: _Round, name: str, caveat: str) -> Final:
        data, split = self._data, (self._train, self._test)
        seed = source.runs.seeds[0]
        with fitting.obeying_ctrl_c():
            (model, outputs), (_, trivial) = (
                fitting.fit(each, source.models[each], self._inputs, data, split, seed)
                for each in (name, BASELINE)
            )
        scored, baseline = resample(
            data.truth[self._test],
            [[outputs], [trivial]],
            metric=data.metric,
            clusters=data.clusters(self._test),
            seed=self._seed,
            level=LEVEL,
        )
        return Final(
            name=name,
            metric=self.metric,
            higher_is_better=data.metric.higher_is_better,
            score=float(scored.by_seed[0]),
            ci_lower=scored.ci_lower,
            ci_upper=scored.ci_upper,
            n=len(self._test),
            validation_score=source.results.fold_noise(name).mean,
            baseline_score=float(baseline.by_seed[0]),
            caveat=caveat,
            model=model,
            predictions=data.frame(self._test, outputs),
        )

    def _subject(self) -> tuple[_Round, str]:
        """The model that was tested last, or else the last winner, and the round it came from."""
        for look in reversed(self._ledger.looks):
            for each in self._rounds:
                if look.candidate == each.candidate(look.final.name):
                    return each, look.final.name
        return self._rounds[-1], self._rounds[-1].results.winner

    def checklist(self) -> Checklist:
        """Ten points of a sound evaluation, judged from what was really done."""
        self._ledger.refresh()
        if self._rounds:
            return self._checklist(*self._subject())
        if self._ledger.looks:
            earlier = self._ledger.looks[-1].checklist
        else:
            nothing = {
                point.name: (False, "Nothing is compared yet.") for point in fields(Checklist)
            }
            earlier = Checklist(**nothing)
            if self.task == "regression":
                earlier = replace(earlier, confusion_matrix_read=NO_CONFUSION)
        return replace(earlier, test_set_untouched=self._ledger.finding())

    def _checklist(self, source: _Round, name: str) -> Checklist:
        checklist = checklist_of(
            source.results,
            source.runs,
            test_set=self._ledger.finding(),
            shown=self._shown,
            rows=len(self._train),
            seeded=any(
                fitting.takes_seed(model) for key, model in source.models.items() if key != BASELINE
            ),
        )
        if name != source.results.winner:
            return replace(checklist, gaps_above_noise=(False, f"{name} was not the winner."))
        return checklist

    def _verdict(self) -> list[str]:
        state = [str(look.final) for look in self._ledger.looks]
        untouched, reason = self._ledger.finding()
        found = lines_of(self._subject()[0].results.blocks()[:1]) if self._rounds else []
        return [*found, *(state or ["The test set is unspent."]), *([] if untouched else [reason])]

    def report(self, path: str | os.PathLike[str], *, by: Any = None, title: str = "Study") -> None:
        """Write one self-contained HTML page, with errors sliced by the truth and each of `by`.

        It never scores the test set.
        """
        from skillinfer.evaluation.pages import sections_of
        from skillinfer.report import Item, write_report

        if not (self.spent or self._rounds):
            raise ValueError("there is nothing to report yet: call compare or search first")
        sections: dict[str, list[Item]] = {}
        if self._rounds:
            source, name = self._subject()
            keys = [] if by is None else by if isinstance(by, list) else [by]
            shown = set(self._shown)
            try:
                sections = sections_of(source.results, model=name, by=["truth", *keys])
            finally:
                self._shown &= shown  # writing a page is not reading it
            for number, each in enumerate(self._rounds, start=1):
                if each is not source:
                    sections[f"Also tried: round {number}"] = [*each.results.blocks()]
        verdict = self._verdict()
        write_report(
            path, title=title, verdict=verdict, checklist=self.checklist(), sections=sections
        )

    def blocks(self) -> list[Block]:
        """What is printed: the answer so far, and what the study is."""
        self._ledger.refresh()
        return [
            self._verdict(),
            f"This is a {self.task}, scored by {metric_words(self.metric)}, with "
            f"{len(self._train):,} rows to work on and {len(self._test):,} test rows.",
        ]
