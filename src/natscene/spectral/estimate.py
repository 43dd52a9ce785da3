"""``spectrum``: from an image to its `Spectrum`."""

import numpy as np

from natscene.core.errors import InputError
from natscene.image import Image, ImageLike, as_image
from natscene.spectral.bands import choose_band
from natscene.spectral.density import (
    Calibration,
    Wanted,
    apply_calibration,
    fits_shape,
    measure_density,
)
from natscene.spectral.diagnosis import Traces
from natscene.spectral.fits import Weighting, check_weighting
from natscene.spectral.grid import Grid
from natscene.spectral.result import Spectrum
from natscene.spectral.rings import ring_means
from natscene.spectral.statistics import PlaneStatistics
from natscene.spectral.windows import Window, check_window


def spectrum(
    image: ImageLike,
    *,
    band: tuple[float, float] | None = None,
    cycles: tuple[float, float] | None = None,
    window: Window = "hann",
    weighting: Weighting = "octave",
    calibration: Calibration | None = None,
    detrend: bool = False,
) -> Spectrum:
    """The power spectrum of an image, its exponent α and its contrasts.

    With window ``w``, ``μ = Σwl / Σw`` and ``P = |DFT(w·(l − μ))|² · dx·dy / (Γ·Σw²)``
    (van der Schaaf & van Hateren 1996, eq. 2.1 to 2.3). ``P`` is a density: over the frequency
    plane it integrates to the variance. α is the exponent of its ring means, ``P ∝ f^−α``.

    Parameters
    ----------
    image
        An `Image` or a 2-D array. Missing pixels are allowed for.
    band, cycles
        ``(low, high)`` limits of the fit and the contrasts, in cycles per unit or in cycles per
        shorter side. By default ``clip(N // 16, 2, 8)`` to ``N // 4`` cycles for a shorter side
        of ``N`` pixels.
    window
        ``"hann"``, the paper's ``"kaiser"``, or ``None`` for a periodic field.
    weighting
        ``"octave"`` gives each octave the same weight in the fit, ``"ring"`` each ring, and
        ``"coordinate"`` fits every frequency cell on its own.
    calibration
        Γ, the power that the camera passes: a function of frequency in cycles per unit, or an
        array laid out as ``power_2d``, with zero frequency at the centre.
    detrend
        Remove the plane that fits best under the window, in place of the mean.

    Returns
    -------
    Spectrum

    Raises
    ------
    InputError
        If the image is constant, too small or not 2-D, or an option is impossible for it.
    """
    image = as_image(image)
    statistics = measure_plane(
        image,
        band=band,
        cycles=cycles,
        window=window,
        weighting=weighting,
        calibration=calibration,
        detrend=detrend,
        wanted="band first",
    )
    return Spectrum(
        unit=image.unit,
        encoding=image.encoding,
        window=window,
        weighting=weighting,
        detrend=bool(detrend),
        calibrated=calibration is not None,
        statistics=statistics,
        _summary=image.summary,
        _traces=Traces(image),
    )


def measure_plane(
    image: Image,
    *,
    band: tuple[float, float] | None = None,
    cycles: tuple[float, float] | None = None,
    window: Window = "hann",
    weighting: Weighting = "octave",
    calibration: Calibration | None = None,
    detrend: bool = False,
    wanted: Wanted = "plane",
) -> PlaneStatistics:
    """The work of `spectrum`, without its units and flags."""
    check_window(window)
    check_weighting(weighting)
    if not isinstance(detrend, bool | np.bool_):
        raise InputError(f"detrend must be True or False, not {detrend!r}")
    if max(image.summary.high, -image.summary.low) > 1e300 or image.summary.sd < 1e-300:
        raise InputError("the values are at the limit of floating point; rescale the image")
    may_pad = window is not None and not fits_shape(calibration, image.shape)
    grid = Grid.of(image.shape, image.spacing, pad=may_pad)
    rings = choose_band(grid, band=band, cycles=cycles, unit=image.unit)
    if image.has_gaps:
        from natscene.spectral.gaps import gap_density

        recorded = gap_density(image, grid, rings, window=window, detrend=detrend)
    else:
        recorded = measure_density(
            image, grid, window=window, detrend=detrend, band=rings, wanted=wanted
        )
    recorded_power = None if calibration is None else ring_means(recorded.plane, grid)
    density = apply_calibration(recorded, calibration)
    return PlaneStatistics(density, rings, window, weighting, recorded_power)
