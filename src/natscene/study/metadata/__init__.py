"""A user's spreadsheet, read as it was saved and joined to a study's table."""

from natscene.study.metadata.joining import join_metadata
from natscene.study.metadata.keys import check_one_key
from natscene.study.metadata.sheet import Metadata, read_metadata

__all__ = ["Metadata", "check_one_key", "join_metadata", "read_metadata"]
