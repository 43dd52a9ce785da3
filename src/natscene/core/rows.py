"""One pass over an image's rows, on as many threads as its size is worth."""

from collections.abc import Callable

from natscene.core.threads import map_threads, strips

_STRIP_PIXELS = 1 << 17


def over_rows[Outcome](
    job: Callable[..., Outcome], shape: tuple[int, ...], *rest: object
) -> list[Outcome]:
    """``job(first, stop, *rest)`` for each strip of the rows of ``shape``, in order."""
    height = _STRIP_PIXELS // shape[1] or 1
    if shape[0] <= height:
        return [job(0, shape[0], *rest)]
    return map_threads(lambda rows: job(rows.start, rows.stop, *rest), strips(shape[0], height))
