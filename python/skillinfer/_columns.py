"""The name by which pickles of version 0.1 know `Columns`."""

from skillinfer._table.columns import Columns as Columns
