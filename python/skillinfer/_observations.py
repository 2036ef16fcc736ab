"""The name by which pickles of version 0.1 know `Observation`."""

from skillinfer._table.observations import Observation as Observation
