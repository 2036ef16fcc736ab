"""The name by which pickles of version 0.1 know `Dataset`."""

from skillinfer._table.dataset import Dataset as Dataset
