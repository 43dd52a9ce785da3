"""FITS, through Astropy. Rows run bottom-up by default, and each plane of a cube is a frame."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from astropy.io import fits

from natscene.core.errors import InputError
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame, quietly
from natscene.io.readers.arrays import Index, Layout, choose_dataset, stack_frames

_BLOCK_BYTES = 2880
_MOSAICS = ("RGGB", "BGGR", "GRBG", "GBRG")


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    with path.open("rb") as stream:
        with quietly():
            file = fits.open(stream, memmap=False, do_not_scale_image_data=True)
            units = {number: unit for number, unit in enumerate(file) if unit.is_image}
        names = [unit.name for unit in units.values()]
        keys = {
            unit.name if unit.name and names.count(unit.name) == 1 else str(number): number
            for number, unit in units.items()
        }
        wanted = None if options.dataset is None else str(options.dataset).upper()
        number = keys[choose_dataset({key: units[at].shape for key, at in keys.items()}, wanted)]
        unit = units[number]
        is_mosaic = len(unit.shape) == 2 and unit.header.get("BAYERPAT") in _MOSAICS
        if is_mosaic and options.encoding is None:
            raise InputError(
                "it is a colour camera's Bayer mosaic; demosaic it, or pass "
                'encoding="linear" to take it as it is'
            )
        layout = Layout((len(unit.shape) - 2, len(unit.shape) - 1))
        found = stack_frames(unit.shape, layout, lambda index: _plane(unit, index), options)
        place = unit.fileinfo()
        # Some writers leave out the padding of the last block.
        if path.stat().st_size <= place["datLoc"] + place["datSpan"] - _BLOCK_BYTES:
            raise InputError("truncated: the FITS file ends before its pixels do")
        yield from found


def _plane(unit: fits.ImageHDU, index: Index) -> np.ndarray:
    with quietly():
        stored = unit.section[index][:: 1 if unit.header.get("ROWORDER") == "TOP-DOWN" else -1]
    scale, zero = unit.header.get("BSCALE", 1), unit.header.get("BZERO", 0)
    if (scale, zero) == (1, 2**63) and stored.dtype.kind == "i":  # Unsigned: floats would round it.
        values = stored.astype(np.uint64) + np.uint64(2**63)
    else:
        values = stored if (scale, zero) == (1, 0) else stored * np.float64(scale) + zero
    if stored.dtype.kind == "f" or "BLANK" not in unit.header:
        return values
    return np.ma.masked_where(stored == unit.header["BLANK"], values)
