"""A user's spreadsheet, read as it was saved and joined to a study's table."""

from natscene.study.metadata.joining import join_metadata
from natscene.study.metadata.sheet import Metadata, read_metadata

__all__ = ["Metadata", "join_metadata", "read_metadata"]
