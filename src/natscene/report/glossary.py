"""What the table's columns and flags mean, in a few words each."""

from natscene import image
from natscene.multiscale import flags as multiscale
from natscene.spectral import flags as spectral
from natscene.study import flags as study

FLAG_MEANINGS = (
    spectral.FLAG_MEANINGS | multiscale.FLAG_MEANINGS | study.FLAG_MEANINGS | image.FLAG_MEANINGS
)

COLUMN_LABELS = {
    "rms_contrast": "contrast",
    "alpha": "α",
    "beta": "β",
    "beta_h": "β horizontal",
    "beta_v": "β vertical",
    "tau2": "τ₂",
    "delta": "Δ",
    "d_inf": "D∞",
    "chi2": "χ²",
    "log_poisson": "log-Poisson",
}
