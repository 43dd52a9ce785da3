"""The generative model of 2000 §5."""

from natscene.synth.wavelet.cascade import wavelet_catalogue, wavelet_contrast

__all__ = ["wavelet_catalogue", "wavelet_contrast"]
