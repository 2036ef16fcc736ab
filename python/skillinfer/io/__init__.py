"""Read and write tables as people really save them.

`read_table` reads a table of entities × features without fitting anything, and says what it left
out. The other readers take the files that go with a table: the features' bounds and wording, the
entities' attributes, targets, new entities, and an assessment's results. `write_table` writes a
frame so that it reads back the same.
"""

from skillinfer._support.atomic import atomic_write
from skillinfer._table import limits as limits
from skillinfer._table.feature_facts import FeatureFacts
from skillinfer._table.mixed_units import suspicious_cells
from skillinfer.io.companions import (
    read_attributes,
    read_column_names,
    read_new_entities,
    read_new_table,
)
from skillinfer.io.features import read_features
from skillinfer.io.records import read_records, read_targets
from skillinfer.io.runs import is_harness_output, read_results, write_batch, write_samples
from skillinfer.io.table import ReadOptions, Table, read_table
from skillinfer.io.typed import find_label, find_labels, parse_number
from skillinfer.io.writing import write_table
from skillinfer.storage.container import is_model_file

__all__ = [
    "FeatureFacts",
    "ReadOptions",
    "Table",
    "atomic_write",
    "find_label",
    "find_labels",
    "is_harness_output",
    "is_model_file",
    "parse_number",
    "read_attributes",
    "read_column_names",
    "read_features",
    "read_new_entities",
    "read_new_table",
    "read_records",
    "read_results",
    "read_table",
    "read_targets",
    "suspicious_cells",
    "write_batch",
    "write_samples",
    "write_table",
]
