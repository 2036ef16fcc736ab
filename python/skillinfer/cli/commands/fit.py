"""`skillinfer fit`"""

from __future__ import annotations

from skillinfer.cli.destinations import check_destinations
from skillinfer.cli.loading import load
from skillinfer.cli.options import Fit
from skillinfer.cli.output import Result


def run(options: Fit) -> Result:
    check_destinations(options)
    source = load(options)
    # A method is fitted on first use, and only what has been fitted is saved.
    source.pop.profile(method=options.method)
    source.pop.save(options.output)
    lines = [str(source), f"Fitted {options.method}, and wrote the model to {options.output}."]
    return Result([lines], source.facts | {"method": options.method, "output": options.output})
