"""Whatever users have, as one ordered listing of files and arrays."""

from natscene.study.sources.listing import Listing, Source, Sources, list_sources

__all__ = ["Listing", "Source", "Sources", "list_sources"]
