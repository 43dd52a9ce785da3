"""The information gain of models of the spectrum (1996 Appendix B)."""

from natscene.spectral.information.result import InformationGain

__all__ = ["InformationGain"]
