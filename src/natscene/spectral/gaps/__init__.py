"""The spectrum of an image with missing pixels."""

from natscene.spectral.gaps.estimate import fill_gaps, gap_density, restore_spectrum

__all__ = ["fill_gaps", "gap_density", "restore_spectrum"]
