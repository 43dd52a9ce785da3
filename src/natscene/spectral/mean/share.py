"""What one image gives to the mean spectrum of its set."""

import math
from typing import Any, NamedTuple

import numpy as np

from natscene.image import Image
from natscene.spectral.fits import Weighting
from natscene.spectral.members import Member
from natscene.spectral.rings import ring_means
from natscene.spectral.statistics import PlaneStatistics


class Row(NamedTuple):
    """What is kept of each image: floats, or arrays of them for a set.

    Power is in the units of the image's plane; see `Member.log_unit`.
    """

    log_unit: Any
    rms_contrast: Any
    ring_floor: Any
    rings: np.ndarray
    recorded_rings: np.ndarray
    """Before any calibration."""
    sectors: np.ndarray
    """`SectorParts.sums`."""
    cell_fit: Any
    """α and its error, if every cell is fitted. Rings are fitted later, for all images at once."""


class Share(NamedTuple):
    member: Member
    weighting: Weighting
    plane: np.ndarray
    row: Row


def measure_share(image: Image, plane: PlaneStatistics, count: int) -> Share:
    """The share of ``image``, with ``count`` sectors."""
    member, summary, power = Member.of(image, plane), image.summary, plane.density.plane
    sectors, rings = plane.in_sectors(count), ring_means(power, plane.grid)
    recorded = rings if plane.recorded_power is None else plane.recorded_power
    contrast = summary.sd / summary.mean if member.layout.by_mean else math.nan
    fit = (plane.law.alpha, plane.law.rmse) if plane.weighting == "coordinate" else ()
    row = Row(member.log_unit, contrast, plane.ring_floor, rings, recorded, sectors, fit)
    return Share(member, plane.weighting, power, row)
