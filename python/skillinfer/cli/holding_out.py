"""The flags that say how entities are held out, and where splits run."""

from __future__ import annotations

import logging
import sys
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from typing import Any

from skillinfer import Population, io
from skillinfer._present.extras import require
from skillinfer.cli.loading import groups_of
from skillinfer.cli.parsing import split_names
from skillinfer.cli.shared_options import HoldingOut, Splitting

__all__: list[str] = []


_SECONDS_TO_CONNECT = 10


def given_seed(options: HoldingOut) -> int | None:
    """None at the default, which leaves the splits and a fit each with the library's own."""
    return None if options.seed == HoldingOut.seed else options.seed


def split_design(options: Splitting, pop: Population) -> dict[str, Any]:
    """The library's keyword arguments."""
    if options.folds is not None and options.n_splits is not None:
        raise ValueError("give --folds or --n-splits, not both")
    if options.test and options.n_splits is not None:
        raise ValueError("give --test or --n-splits, not both")
    return ({} if options.n_splits is None else {"n_splits": options.n_splits}) | {
        "folds": options.folds,
        "order_by": options.order_by,
        "test": [
            io.find_label(name, pop.entity_names, kind="entity")
            for name in split_names(options.test, pop.entity_names)
        ]
        or None,
    }


@contextmanager
def split_settings(options: HoldingOut, pop: Population) -> Iterator[dict[str, Any]]:
    """All of an evaluation's keyword arguments."""
    settings = split_design(options, pop) | {
        "groups": groups_of(options, pop),
        "extremes": options.extremes,
        "obs_noise": options.obs_noise,
        "n_threads": options.n_threads,
        "progress": sys.stderr.isatty(),
        "checkpoint": options.checkpoint,
    }
    if (seed := given_seed(options)) is not None:
        settings["seed"] = seed
    with ExitStack() as stack:
        if options.scheduler is not None:
            settings["executor"] = stack.enter_context(_cluster(options.scheduler))
        yield settings


@contextmanager
def _cluster(address: str) -> Iterator[Any]:
    distributed = require("distributed", "dask")
    # It would log a traceback for each fault, before the one sentence that the command gives.
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OSError(f"no Dask scheduler answers at {address!r}: {error}") from None
    with client:
        try:
            yield client
        except (distributed.KilledWorker, CancelledError) as error:
            raise OSError(f"the cluster at {address} dropped a split: {error}") from None
