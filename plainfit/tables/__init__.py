"""Tables: reading files as people save them, and choosing a target and inputs."""

from plainfit.tables.builtin import BuiltinTable, builtin_tables
from plainfit.tables.read import read_table
from plainfit.tables.target import split_target

__all__ = ["BuiltinTable", "builtin_tables", "read_table", "split_target"]
