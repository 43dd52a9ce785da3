"""The mean spectrum of a set (1996 Fig. 2.1 to 2.3)."""

from natscene.spectral.mean.result import MeanSpectrum, Spread

__all__ = ["MeanSpectrum", "Spread"]
