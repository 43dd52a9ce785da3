"""The words that a study adds to a row's ``flags``."""

FLAG_MEANINGS = {
    "resize_blur": "Shrinking by a small factor that is not whole added blur, which raises α.",
    "squashed": "Resizing changed the image's proportions, and so its anisotropy.",
    "no_spectrum": "The settings allow no spectrum of this image; its error says why.",
    "no_multiscaling": "The settings allow no multiscaling of this image; its error says why.",
}
