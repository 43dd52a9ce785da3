"""What a study holds for each image: a row of the table, and the curves behind it."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

IMAGE_COLUMNS = ("height", "width", "encoding", "dy", "dx", "unit", "valid_fraction", "mean")
SPECTRAL_COLUMNS = (
    *("rms_contrast", "alpha", "alpha_low", "alpha_high", "amplitude_slope"),
    *("band_low", "band_high", "fit_rmse", "curvature", "band_contrast", "whitened_contrast"),
    *("mean_log_power", "anisotropy", "wavevector_angle"),
)
MULTISCALE_COLUMNS = (
    *("beta", "beta_low", "beta_high", "beta_h", "beta_v", "tau2", "delta", "d_inf", "chi2"),
    "log_poisson",
)
MEASURED_COLUMNS = ("error", *IMAGE_COLUMNS, *SPECTRAL_COLUMNS, *MULTISCALE_COLUMNS, "flags")
COLUMNS = ("path", "frame", "group", *MEASURED_COLUMNS)
TEXT_COLUMNS = ("path", "group", "error", "encoding", "unit", "flags")
WHOLE_COLUMNS = ("frame", "height", "width")

SECTOR_DEGREES = 10
COARSE_SHAPE = (65, 33)


@dataclass(frozen=True, slots=True)
class Record:
    """One image as it is stored: values for `MEASURED_COLUMNS`, and `Details.packed`."""

    row: tuple[Any, ...]
    details: tuple[bytes | None, ...] | None = None

    @classmethod
    def of(cls, values: dict[str, Any], details: Details | None = None) -> Record:
        values = dict.fromkeys(TEXT_COLUMNS, "") | {"log_poisson": False} | values
        row = tuple(values.get(column) for column in MEASURED_COLUMNS)
        return cls(row, None if details is None else details.packed())


@dataclass(frozen=True, eq=False)
class Details:
    """One image's curves and thumbnail. Those of an analysis that failed are None."""

    frequency: np.ndarray | None = None
    power: np.ndarray | None = None
    ring_counts: np.ndarray | None = None
    sector_angle: np.ndarray | None = None
    sector_contrast: np.ndarray | None = None
    """The whitened contrast in each sector."""
    coarse_power_2d: np.ndarray | None = None
    scales: np.ndarray | None = None
    orders: np.ndarray | None = None
    """Those asked for, and then 2 if it was not."""
    log_moments_by_direction: np.ndarray | None = None
    thumbnail: bytes | None = None
    """A JPEG file."""

    def packed(self) -> tuple[bytes | None, ...]:
        """Each field as the bytes that the store keeps."""
        return tuple(
            np.asarray(value, _DTYPES[name]).tobytes() if isinstance(value, np.ndarray) else value
            for name, value in vars(self).items()
        )

    @classmethod
    def unpacked(cls, packed: Mapping[str, bytes | None], rows: tuple[int, ...] = ()) -> Details:
        """From the bytes of some fields. Those of several ``rows``, joined, give a stack."""
        values: dict[str, Any] = dict(packed)
        for name in packed.keys() & _DTYPES.keys():
            if data := packed[name]:
                values[name] = np.frombuffer(data, _DTYPES[name]).reshape(*rows, -1)
        if (plane := values.get("coarse_power_2d")) is not None:
            values["coarse_power_2d"] = plane.reshape(*rows, *COARSE_SHAPE).astype("f4")
        if (moments := values.get("log_moments_by_direction")) is not None:
            axes = (np.shape(values[name])[-1] for name in ("scales", "orders"))
            values["log_moments_by_direction"] = moments.reshape(*rows, -1, *axes)
        return cls(**values)


DETAIL_COLUMNS = tuple(field.name for field in fields(Details))
MOMENT_DETAILS = ("scales", "orders", "log_moments_by_direction")
_DTYPES = dict.fromkeys(DETAIL_COLUMNS[:-1], "<f8") | {
    "ring_counts": "<i8",
    "scales": "<i8",
    "coarse_power_2d": "<f2",
}
