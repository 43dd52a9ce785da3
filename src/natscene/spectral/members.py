"""What the statistics of a set of spectra share: one unit of power, one grid, and a roll call."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from natscene.core.errors import InputError
from natscene.core.results import Result
from natscene.core.text import counted, listed
from natscene.image import Image
from natscene.spectral.bands import Band
from natscene.spectral.diagnosis import MAX_SATURATED
from natscene.spectral.grid import Grid
from natscene.spectral.statistics import PlaneStatistics
from natscene.spectral.windows import Window


def has_contrast(image: Image) -> bool:
    """Whether to divide by the mean. A few negative values, as of noise, do not prevent it."""
    return image.summary.low >= 0 or image.summary.mean > image.summary.sd


class Layout(NamedTuple):
    """What the spectra of one set must have in common."""

    grid: Grid
    band: Band
    unit: str
    window: Window
    by_mean: bool
    """Power is divided by μ², or else by the variance."""

    def __str__(self) -> str:
        (height, width), (dy, dx) = self.grid.shape, self.grid.spacing
        values = "a positive mean" if self.by_mean else "values of both signs"
        return f"{height} x {width} pixels of {dy:g} x {dx:g} {self.unit}, and {values}"


class Member(NamedTuple):
    """One image's place in a set."""

    layout: Layout
    log_unit: float
    """``ln S − ln plane``, where ``S`` is the share of squared contrast in one frequency cell."""
    flags: frozenset[str]
    encoding: str

    @classmethod
    def of(cls, image: Image, plane: PlaneStatistics) -> Member:
        density, by_mean = plane.density, has_contrast(image)
        if "too_few_pixels" in density.flags:
            raise InputError("the gaps leave too little of the band to estimate it")
        divisor = density.mean if by_mean else image.summary.sd
        if divisor <= 0:
            raise InputError("the mean under the window is not positive, so it has no contrast")
        grid, flags = density.grid, image.flags
        log_unit = 2 * math.log(density.scale / divisor) - math.log(math.prod(grid.padded))
        layout = Layout(grid, plane.band, image.unit, plane.window, by_mean)
        flags = flags | {"signed"} if image.summary.low < 0 else flags
        flags = flags | {"saturated"} if image.saturated_fraction > MAX_SATURATED else flags
        return cls(layout, log_unit, flags, image.encoding)


@dataclass
class Roll:
    """The images of a set so far, and those left out. The first one fixes the layout."""

    layout: Layout | None = None
    names: list[str] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)
    flags: set[str] = field(default_factory=set)
    encodings: set[str] = field(default_factory=set)

    def add(self, name: str, member: Member) -> bool:
        """Take in one image; false if it does not fit."""
        return self._admit(member.layout, [name], member.flags, [member.encoding])

    def merge(self, other: Roll) -> bool:
        """Take in ``other``; false if it has no images, or none that fit."""
        self.skipped += other.skipped
        if other.layout is None:
            return False
        return self._admit(other.layout, other.names, other.flags, other.encodings)

    def _admit(
        self, layout: Layout, names: list[str], flags: Iterable[str], encodings: Iterable[str]
    ) -> bool:
        self.layout = self.layout or layout
        if layout != self.layout:
            cause = f"it has {layout}, where the first image has {self.layout}"
            self.skipped += [(name, cause) for name in names]
            return False
        self.names += names
        self.flags.update(flags)
        self.encodings.update(encodings)
        return True

    def require_layout(self) -> Layout:
        if self.layout is None:
            raise nothing_usable(self.skipped)
        return self.layout

    def describe(self, flags: dict[str, bool]) -> dict[str, Any]:
        """The fields of a `SetResult`, with those of ``flags`` that are raised."""
        layout = self.require_layout()
        raised = {flag for flag, is_raised in flags.items() if is_raised}
        return {
            "count": len(self.names),
            "skipped": tuple(self.skipped),
            "shape": layout.grid.shape,
            "spacing": layout.grid.spacing,
            "unit": layout.unit,
            "band": (layout.band.low, layout.band.high),
            "window": layout.window,
            "encoding": ", ".join(sorted(self.encodings)),
            "flags": frozenset(self.flags | raised | ({"skipped"} if self.skipped else set())),
        }


@dataclass(frozen=True, eq=False, repr=False)
class SetResult(Result):
    """What every statistic of a set of spectra reports."""

    count: int
    """The images used."""
    skipped: tuple[tuple[str, str], ...]
    """The name of each image that was left out, and why."""
    shape: tuple[int, int]
    spacing: tuple[float, float]
    unit: str
    band: tuple[float, float]
    window: Window
    encoding: str
    flags: frozenset[str]

    def __repr__(self) -> str:
        if not self.skipped:
            return super().__repr__()
        causes = _causes(self.skipped)
        return f"{super().__repr__()}\n  Left out {counted(len(self.skipped), 'image')}: {causes}"


SET_SETTINGS = ("skipped", "shape", "spacing", "window", "encoding")


def nothing_usable(skipped: Sequence[tuple[str, str]]) -> InputError:
    return InputError(f"no image could be used: {_causes(skipped) or 'none was given'}")


def _causes(skipped: Sequence[tuple[str, str]]) -> str:
    return listed((f"{name} ({cause})" for name, cause in skipped), most=3)
