"""The words that a spectrum's ``flags`` may hold, besides the image's own."""

FLAG_MEANINGS = {
    "signed": "Some values are negative, so contrasts, which divide by the mean, are undefined.",
    "no_power": "Part of the band holds no power, so what needs its logarithm is undefined.",
    "out_of_range": "The power is too large or small for a float; exponents and contrasts stand.",
    "saturated": "Many pixels sit at the highest value, as if clipped, which can bend the slope.",
    "noise_floor": "The band reaches the floor set by rounding or noise, so α reads too low.",
    "curved": "The spectrum is not one power law across the band, so α depends on the band.",
    "leakage": "The rim, or the window, spreads other power into the band and so moves α.",
    "too_few_pixels": "The gaps leave too little of the band to estimate it.",
    "no_break": "One power law describes the band, so there is no scale break.",
    "skipped": "Some images of the set were left out; skipped names each and says why.",
    "few_images": "Too few images: a spread is undefined, or the mean spectrum fits too well.",
}
