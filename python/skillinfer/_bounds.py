"""The name by which pickles of version 0.1 know `Bounds`."""

from skillinfer._table.bounds import Bounds as Bounds
