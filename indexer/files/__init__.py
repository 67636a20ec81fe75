"""Users' files to listings, and results back to files."""

from indexer.files.options import ReadOptions
from indexer.files.reader import read_rows
from indexer.files.row import Row
from indexer.files.writer import check_writable, write_rows

__all__ = ["ReadOptions", "Row", "check_writable", "read_rows", "write_rows"]
