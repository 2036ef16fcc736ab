"""The options that `select` and `interview` share, as `Profile.suggest` takes them."""

from __future__ import annotations

from typing import Any

from skillinfer.cli.loading import Source
from skillinfer.cli.parsing import features_of, targets_of
from skillinfer.cli.shared_options import Choosing


def wishes_of(options: Choosing, source: Source) -> dict[str, Any]:
    if options.budget is not None and not source.costs:
        raise ValueError("--budget needs costs: pass --features FILE, with feature and cost")
    return {
        "budget": options.budget,
        "costs": source.costs or None,
        "candidates": features_of(options.candidates, source.pop),
        "required": features_of(options.required, source.pop),
        "targets": targets_of(options.targets, source.pop),
    }
