"""The ring means of a density: those of the band at once, and the others on first use."""

import numpy as np

from natscene.spectral.density import Density
from natscene.spectral.rings import as_means, ring_sums


class RingPower:
    """``inner`` is right up to the band's last ring, and `whole` out to the corners."""

    def __init__(self, density: Density) -> None:
        sums = ring_sums(density.inner_plane, density.grid, stop=density.split)
        self.inner = as_means(sums, density.grid)
        self._pending = None if density.split is None else (density, sums)

    def whole(self) -> np.ndarray:
        """Once this has been called, the density is no longer kept."""
        if pending := self._pending:
            density, sums = pending
            outer = ring_sums(density.plane, density.grid, start=density.split)
            self.inner, self._pending = as_means(sums + outer, density.grid), None
        return self.inner
