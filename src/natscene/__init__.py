"""Measure the statistics of natural images, compare sets of them, and make new ones."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.1.2"
