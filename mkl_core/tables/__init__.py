"""From a file to a table, and from a table to features, target, sources and groups."""

from mkl_core.tables.dataset import Dataset, make_dataset
from mkl_core.tables.kernel_matrix import read_kernel_matrix
from mkl_core.tables.labels import as_labels
from mkl_core.tables.limits import MAX_BYTES, MAX_COLUMNS, MAX_ROWS, MEGABYTE
from mkl_core.tables.options import Guess, ReadOptions
from mkl_core.tables.reading import FILE_TYPES, Table, read_table
from mkl_core.tables.roles import Role, suggest_roles, suggest_target
from mkl_core.tables.sources import suggest_sources

__all__ = [
    "FILE_TYPES",
    "MAX_BYTES",
    "MAX_COLUMNS",
    "MAX_ROWS",
    "MEGABYTE",
    "Dataset",
    "Guess",
    "ReadOptions",
    "Role",
    "Table",
    "as_labels",
    "make_dataset",
    "read_kernel_matrix",
    "read_table",
    "suggest_roles",
    "suggest_sources",
    "suggest_target",
]
