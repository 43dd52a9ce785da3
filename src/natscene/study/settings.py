"""Everything that decides a study's numbers, checked before any image is read."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from natscene.core.errors import InputError
from natscene.core.results import plain
from natscene.io.options import ReadOptions
from natscene.study.prepare import Size

_USUAL = {"window": "hann", "weighting": "octave", "variable": "both"}
_PROBED_FREQUENCIES = np.geomspace(1e-9, 1e9, 500)


@dataclass(frozen=True)
class Settings:
    """``spectral`` and ``multiscale`` are the options of `spectrum` and `multiscaling`."""

    reading: ReadOptions
    channel_axis: int | None
    every: int
    crop: Size | None
    resize: Size | None
    spectral: dict[str, Any]
    multiscale: dict[str, Any]

    def __post_init__(self) -> None:
        given = self.spectral | self.multiscale
        if not isinstance(given["detrend"], bool | np.bool_):
            raise InputError(f"detrend must be True or False, not {given['detrend']!r}")
        # The usual options need no check, which spares most runs the import of the kernels.
        if any(given[name] != usual for name, usual in _USUAL.items()):
            _check_choices(given)
        if any(given[name] is not None for name in ("band", "cycles")):
            from natscene.spectral.bands import check_limits

            check_limits(band=given["band"], cycles=given["cycles"])

    def to_dict(self) -> dict[str, Any]:
        """As JSON holds them. A mask or a calibration stands as a digest of its values."""
        values = {field.name: getattr(self.reading, field.name) for field in fields(self.reading)}
        del values["max_pixels"]  # It decides which images are read, and no number.
        values |= {
            name: getattr(self, name) for name in ("channel_axis", "every", "crop", "resize")
        }
        values |= self.spectral | self.multiscale
        values |= {name: _digest(values[name]) for name in ("mask", "calibration")}
        return json.loads(json.dumps(plain(values, nan=None)))


def _check_choices(given: dict[str, Any]) -> None:
    from natscene.multiscale.variables import fields_of
    from natscene.spectral.fits import check_weighting
    from natscene.spectral.windows import check_window

    check_window(given["window"])
    check_weighting(given["weighting"])
    fields_of(given["variable"])


def _digest(values: Any) -> str | None:
    if values is None:
        return None
    try:
        array = np.ascontiguousarray(_probed(values) if callable(values) else values, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"a mask or calibration must hold numbers: {error}") from error
    return f"sha256:{hashlib.sha256(repr(array.shape).encode() + array.tobytes()).hexdigest()[:16]}"


def _probed(function: Any) -> np.ndarray:
    """A function is known by its values, wherever it has any."""
    values = np.zeros(len(_PROBED_FREQUENCIES))
    for at in range(len(values)):
        with suppress(ValueError), np.errstate(all="ignore"):
            values[at : at + 1] = function(_PROBED_FREQUENCIES[at : at + 1])
    return values
