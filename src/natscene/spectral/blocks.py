"""Whether an image has been through JPEG, from its pixels alone.

JPEG rounds most fine cosine terms of each 8 x 8 block to zero. So of the 64 ways to lay a grid of
blocks on the image, the encoder's own finds those terms weaker than the others do, even after a
crop, a flip or decoding to linear luminance.
"""

import math

import numpy as np

from natscene.core.kernels import kernel

_BLOCK = 8
_COARSE, _FINE = (np.cos(np.pi * k * (np.arange(_BLOCK) + 0.5) / _BLOCK) for k in (3, 7))
_PATCH_BLOCKS = 4
_SPREAD = math.sqrt(math.pi / 2 - 1)  # SD over mean of the modulus of a Gaussian variable.
_FLAT = 1e-10  # Terms this small beside the values are rounding error.
_MIN_SCORE = 3.0
_MIN_DIP = 0.08


def sample_patches(pixels: np.ndarray) -> np.ndarray:
    """A copy of up to 25 small patches, spread over the image, all a whole block count apart."""
    (tops, height), (lefts, width) = (_runs(side) for side in pixels.shape)
    patches = [pixels[y : y + height, x : x + width] for y in tops for x in lefts]
    return np.array(patches, dtype=np.float64)


def has_jpeg_blocks(patches: np.ndarray, *, was_encoded: bool) -> bool:
    """Whether one grid stands out from all that share neither its rows nor its columns.

    A periodic pattern or an enlarged image has several equally weak grids, and so passes.
    """
    sizes = np.abs(patches)
    values = np.sqrt(sizes, out=sizes) if was_encoded else patches  # Near the encoder's values.
    strength = np.zeros((_BLOCK, _BLOCK))
    scratch = np.empty((2, patches[0].size))
    flat = _FLAT * np.fmax.reduce(sizes, axis=(1, 2))
    terms = _add_strengths(values, flat, _COARSE, _FINE, scratch, strength)
    if terms == 0:
        return False
    row, column = divmod(int(strength.argmin()), _BLOCK)
    weakest = strength[row, column]
    strength[row, :] = strength[:, column] = math.inf
    dip = (strength.min() - weakest) / terms
    return bool(dip > max(_MIN_DIP, _MIN_SCORE * _SPREAD / math.sqrt(terms)))


def _runs(side: int) -> tuple[list[int], int]:
    """Where patches start along one side, and their length: whole blocks at all 8 offsets."""
    if side < 128:
        return [0], (side + 1) // _BLOCK * _BLOCK - 1
    count, length = 3 if side < 512 else 5, (_PATCH_BLOCKS + 1) * _BLOCK - 1
    centres = ((2 * run + 1) * side // (2 * count) for run in range(count))
    return [(centre - length // 2) // _BLOCK * _BLOCK for centre in centres], length


@kernel
def _filter(values: np.ndarray, taps: np.ndarray, step: int, out: np.ndarray) -> None:
    for at in range(len(out)):
        total = 0.0
        for tap in range(_BLOCK):
            total += taps[tap] * values[np.uint64(at + tap * step)]
        out[at] = total


@kernel
def _add_strengths(
    patches: np.ndarray,
    flat: np.ndarray,
    coarse: np.ndarray,
    fine: np.ndarray,
    scratch: np.ndarray,
    strength: np.ndarray,
) -> int:
    """Add each term's modulus at the 64 offsets, relative to their mean, so that edges don't rule.

    Blocks that are flat, or touch a gap, are left out.
    """
    count, height, width = patches.shape
    across, term, terms = scratch[0], scratch[1], 0
    for patch in range(count):
        values = patches[patch].ravel()
        for turn in range(2):
            _filter(values, fine if turn else coarse, 1, across[: len(values) - _BLOCK + 1])
            _filter(across, coarse if turn else fine, width, term[: (height - 7) * width - 7])
            for top in range(0, height - _BLOCK + 1, _BLOCK):
                for left in range(0, width - _BLOCK + 1, _BLOCK):
                    corner, total = top * width + left, 0.0
                    for y in range(_BLOCK):
                        for x in range(_BLOCK):
                            total += abs(term[np.uint64(corner + y * width + x)])
                    if total > flat[patch]:
                        terms += 1
                        gain = _BLOCK * _BLOCK / (total + 1e-300)
                        for y in range(_BLOCK):
                            for x in range(_BLOCK):
                                at = np.uint64(corner + y * width + x)
                                strength[y, x] += abs(term[at]) * gain
    return terms
