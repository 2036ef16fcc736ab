"""The name by which pickles of version 0.1 know `Labels`."""

from skillinfer._table.labels import Labels as Labels
