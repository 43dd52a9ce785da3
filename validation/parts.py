"""Running the parts of a script that the command line names."""

import sys


def run_parts(*parts):
    """Run those named, or else all."""
    by_name = {part.__name__: part for part in parts}
    for name in sys.argv[1:] or by_name:
        by_name[name]()
