"""The moments of ε_r: every window of an image, summed tile by tile."""

from natscene.multiscale.moments.blocks import BlockSums, block_sums

__all__ = ["BlockSums", "block_sums"]
