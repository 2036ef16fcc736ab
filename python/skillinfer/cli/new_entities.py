"""The file of `--new`, and which of the reading flags describe it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable

from skillinfer import OptionError, Population, io
from skillinfer.cli.loading import is_ready_made
from skillinfer.cli.options import Predict
from skillinfer.cli.reading import cell_options, layout_options

__all__: list[str] = []


_OF_THE_TABLE = {"sheet", "header_row", "skip_rows", "index_col", "keep", "text"}


def read_new(options: Predict, pop: Population, attributes: Iterable[Hashable]) -> io.Table:
    """Beside a saved model it is the only file, so every flag is about it."""
    assert options.new is not None
    is_alone = is_ready_made(options.table)
    reading = layout_options(options) | cell_options(options)
    try:
        return io.read_new_table(
            options.new, pop, attributes=attributes, own_layout=is_alone, **reading
        )
    except OptionError as error:
        if is_alone or _OF_THE_TABLE.isdisjoint(error.options):
            raise
        raise OptionError(
            f"{options.new}: ",
            error.args[0],
            f". Here such flags describe {options.table}; they describe this file beside a model "
            "that `skillinfer fit` has saved",
        ) from None
