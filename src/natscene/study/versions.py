"""The versions that results are saved with."""

import platform
from functools import cache
from importlib import metadata

import natscene

_LIBRARIES = ("numpy", "scipy", "numba", "OpenImageIO", "imagecodecs")
_installed = cache(metadata.version)


def library_versions() -> dict[str, str]:
    """Those of natscene, Python and the libraries that decide a number, without importing them."""
    own = {"natscene": natscene.__version__, "python": platform.python_version()}
    return own | {name: _installed(name) for name in _LIBRARIES}
