"""The ring means of a density: those of the band at once, and the others on first use."""

import numpy as np

from natscene.spectral.density import Density
from natscene.spectral.rings import rings_of


class RingPower:
    """``inner`` is right up to the band's last ring, and `whole` out to the corners."""

    def __init__(self, density: Density) -> None:
        rings = rings_of(density.grid)
        sums = rings.sums(density.inner_plane[: density.split])
        self.inner = rings.means(sums)
        self._pending = None if density.split is None else (density, sums)

    def whole(self) -> np.ndarray:
        """Once this has been called, the density is no longer kept."""
        if pending := self._pending:
            density, sums = pending
            rings = rings_of(density.grid)
            outer = rings.sums(density.plane[density.split :], density.split)
            self.inner, self._pending = rings.means(sums + outer), None
        return self.inner
