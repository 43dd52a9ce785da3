"""Singularity exponents, fractal components and their spectrum D(h)."""

from natscene.multiscale.singular.estimate import singularities

__all__ = ["singularities"]
