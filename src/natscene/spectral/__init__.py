"""Power spectra, oriented contrast and the information gain of spectral models (1996)."""
