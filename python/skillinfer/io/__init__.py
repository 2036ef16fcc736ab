"""Read and write tables as people really save them."""

from skillinfer.io.atomic import atomic_write
from skillinfer.io.records import FeatureFacts, read_features, read_records, read_targets
from skillinfer.io.suspicious import suspicious_cells
from skillinfer.io.table import ReadOptions, Table, read_table
from skillinfer.io.writing import write_table

__all__ = [
    "FeatureFacts",
    "ReadOptions",
    "Table",
    "atomic_write",
    "read_features",
    "read_records",
    "read_table",
    "read_targets",
    "suspicious_cells",
    "write_table",
]
