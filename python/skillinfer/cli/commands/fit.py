"""`skillinfer fit`"""

from __future__ import annotations

from skillinfer.cli.destinations import check_destinations
from skillinfer.cli.loading import fitted, load
from skillinfer.cli.options import Fit
from skillinfer.cli.output import Result

__all__: list[str] = []


def run(options: Fit) -> Result:
    check_destinations(options)
    source = load(options)
    pop, method = fitted(source.pop, options, method=options.method, seed=options.seed)
    pop.profile(method=method)  # a model that lacks the method fits it now
    pop.save(options.output)
    lines = [str(source), f"Fitted {options.method}, and wrote the model to {options.output}."]
    if not isinstance(method, str) and method not in pop.methods.values():
        lines[1] = f"Wrote the model to {options.output}, without {options.method}."
    return Result([lines], source.facts | {"method": options.method, "output": options.output})
