"""The flags that only `singularities`, `gaussian_test` and `distribution_test` raise."""

FLAG_MEANINGS = {
    "flat": "In places the variable is zero over a whole box, so h is NaN there.",
    "no_exponents": "No pixel has a singularity exponent: every box is flat or touches a gap.",
    "no_dimension": "The most singular set lies too near borders or gaps to measure its dimension.",
    "no_differences": "Too few pairs of valid pixels differ, away from the borders, for a test.",
    "no_error_bars": "Error bars come from groups of images, so one image has none.",
}
