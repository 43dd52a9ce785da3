"""A figure or table of a paper, and the checks that set its numbers beside ours."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import pandas as pd
from matplotlib.axes import Axes

from natscene.report.drawing import Picture

Panel = tuple[str, Callable[[Axes], object]]
"""A caption, and what draws the panel."""


@dataclass(frozen=True)
class Check:
    """A published value or claim. It is reproduced if ``ours`` lies from ``low`` to ``high``."""

    quantity: str
    published: str
    ours: float
    low: float = -math.inf
    high: float = math.inf

    @classmethod
    def near(cls, quantity: str, published: float, ours: float, within: float) -> Check:
        return cls(quantity, f"{published:g}", ours, published - within, published + within)

    @classmethod
    def quoted(cls, quantity: str, published: float, error: float, ours: float) -> Check:
        """Within twice the error that the paper quotes."""
        limits = published - 2 * error, published + 2 * error
        return cls(quantity, f"{published:g} ± {error:g}", ours, *limits)

    @property
    def verdict(self) -> str:
        if math.isnan(self.ours):
            return "not measured"
        return "reproduced" if self.low <= self.ours <= self.high else "differs"

    @property
    def accepted(self) -> str:
        if math.isinf(self.low):
            return f"up to {self.high:.3g}"
        return (
            f"{self.low:.3g} or more"
            if math.isinf(self.high)
            else f"{self.low:.3g} to {self.high:.3g}"
        )


@dataclass(frozen=True)
class Samples:
    """The paper's sample and ours. Their statistics agree within two standard errors."""

    theirs: int
    ours: int

    def mean(self, quantity: str, published: float, sd: float, ours: float) -> Check:
        reach = 2 * sd * math.sqrt(1 / self.theirs + 1 / max(self.ours, 1))
        return Check.near(quantity, published, ours, reach)

    def sd(self, quantity: str, published: float, ours: float) -> Check:
        return self.mean(quantity, published, published / math.sqrt(2), ours)

    def correlation(self, quantity: str, published: float, ours: float) -> Check:
        """On Fisher's scale, which needs four images."""
        reach = 2 * math.sqrt(1 / (self.theirs - 3) + 1 / max(self.ours - 3, 1))
        low, high = (math.tanh(math.atanh(published) + step) for step in (-reach, reach))
        return Check(quantity, f"{published:g}", ours if self.ours > 3 else math.nan, low, high)

    def share(self, quantity: str, published: float, ours: float) -> Check:
        check = self.mean(quantity, published, math.sqrt(published * (1 - published)), ours)
        return replace(check, low=max(check.low, 0), high=min(check.high, 1))


@dataclass(frozen=True)
class Exhibit:
    """``label`` is the paper's own, such as ``Fig. 2.1``."""

    year: int
    label: str
    title: str
    pictures: list[Picture]
    checks: list[Check]
    remark: str = ""
    table: pd.DataFrame | None = None

    @classmethod
    def of(
        cls,
        year: int,
        label: str,
        title: str,
        panels: Sequence[Panel],
        checks: Sequence[Check],
        remark: str = "",
    ) -> Exhibit:
        pictures = [
            Picture.of(file_stem(year, label) + "abcdefgh"[index] * (len(panels) > 1), *panel)
            for index, panel in enumerate(panels)
        ]
        return cls(year, label, title, pictures, list(checks), remark)


def file_stem(year: int, label: str) -> str:
    return f"{year}-{label.lower().replace('. ', '-').replace(' ', '-')}"


@dataclass(frozen=True)
class Paper:
    """A paper's exhibits, and a sentence or two on the images and settings behind them."""

    year: int
    subject: str
    settings: str
    exhibits: list[Exhibit]
