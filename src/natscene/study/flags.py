"""The words that a study adds to a row's ``flags``."""

FLAG_MEANINGS = {
    "no_spectrum": "The settings allow no spectrum of this image; its error says why.",
    "no_multiscaling": "The settings allow no multiscaling of this image; its error says why.",
}
