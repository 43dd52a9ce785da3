"""The versions that results are saved with."""

import platform
from importlib import metadata

import natscene

_LIBRARIES = ("numpy", "scipy", "numba", "OpenImageIO", "imagecodecs")


def library_versions() -> dict[str, str]:
    """Those of natscene, Python and the libraries that decide a number, without importing them."""
    own = {"natscene": natscene.__version__, "python": platform.python_version()}
    return own | {name: metadata.version(name) for name in _LIBRARIES}
