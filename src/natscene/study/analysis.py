"""``analyze``: from sources to a stored `Study`."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import natscene
from natscene.core.errors import InputError
from natscene.core.text import counted, printable
from natscene.io.limits import MAX_PIXELS
from natscene.io.options import ReadOptions
from natscene.multiscale.options import check_orders, check_scales
from natscene.study.measuring import steps
from natscene.study.outputs import AnyPath, check_writable, make_folder
from natscene.study.prepare import Size, check_size
from natscene.study.result import Study, load_study
from natscene.study.running.progress import progress_bar
from natscene.study.running.runner import Runner, check_count, open_runner
from natscene.study.running.tasks import Job, Part
from natscene.study.settings import Settings
from natscene.study.sources import Listing, Sources, list_sources
from natscene.study.sources.search import STORE_NAME
from natscene.study.store.reading import Stored
from natscene.study.store.writing import Store, open_store, read_facts
from natscene.study.versions import library_versions

TABLE_NAME = "table.csv"


def analyze(
    sources: Sources,
    *,
    out: AnyPath | None = None,
    metadata: Any = None,
    crop: Size | None = None,
    resize: Size | None = None,
    every: int = 1,
    encoding: str | float | None = None,
    channel: str | int | None = None,
    channel_axis: int | None = None,
    dataset: str | None = None,
    nodata: float | None = None,
    mask: Any = None,
    spacing: float | tuple[float, float] | None = None,
    unit: str | None = None,
    pixels_per_degree: float | None = None,
    max_pixels: float = MAX_PIXELS,
    band: tuple[float, float] | None = None,
    cycles: tuple[float, float] | None = None,
    window: str | None = "hann",
    weighting: str = "octave",
    calibration: Any = None,
    detrend: bool = False,
    variable: str = "both",
    scales: Sequence[int] | None = None,
    orders: Sequence[float] | None = None,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = False,
) -> Study:
    """The spectrum and multiscaling of every image in ``sources``, as a table with a row for each.

    An image that fails gets a row with the cause in ``error``, and the rest go on.

    Parameters
    ----------
    sources
        A file, folder, glob or zip; an array, a stack or an `Image`; any iterable of those; or a
        mapping from the names of groups to any of these.
    out
        A folder for table.csv and study.sqlite. A second run there measures only what is new,
        changed or unfinished. With None, nothing is kept on disk.
    metadata
        A CSV or xlsx file or a DataFrame, joined to the table by file name or relative path.
        By default, that of an earlier run in ``out``.
    crop, resize
        Keep the central square of this side, then shrink by area means until the shorter side is
        this long. Either may be ``(height, width)``.
    every
        Of a stack or a video, take every n-th frame.
    channel_axis
        Where the colours are in arrays, which may then be 4-D batches.
    encoding, channel, dataset, nodata, mask, spacing, unit, pixels_per_degree, max_pixels
        As in `read`. They apply to files and bare arrays; an `Image` is taken as it is.
    band, cycles, window, weighting, calibration, detrend
        As in `spectrum`.
    variable, scales, orders
        As in `multiscaling`.
    workers
        Images at a time; by default one per core.
    executor
        A `concurrent.futures` executor or a Dask client, in place of local worker processes.
    progress
        Show a progress bar on stderr.

    Returns
    -------
    Study

    Raises
    ------
    InputError
        If there is no image, an option is impossible, or ``out`` is in use, holds a study with
        other settings or of arrays that would be lost, or holds a table.csv that natscene did
        not write.
    """
    reading = ReadOptions.among(locals())
    fit = {"band": band, "cycles": cycles, "weighting": weighting}
    settings = Settings(
        reading,
        channel_axis,
        check_count("every", every),
        check_size("crop", crop),
        check_size("resize", resize),
        fit | {"window": window, "calibration": calibration, "detrend": detrend},
        {"variable": variable, "scales": check_scales(scales), "orders": check_orders(orders)},
    )
    job = Job(steps(settings), reading, settings.every)
    with open_runner(job, workers=workers, executor=executor) as runner:
        listing = list_sources(sources, reading=reading, channel_axis=channel_axis, every=every)
        return _run(runner, listing, settings, out=out, metadata=metadata, progress=progress)


def _run(
    runner: Runner,
    listing: Listing,
    settings: Settings,
    *,
    out: AnyPath | None,
    metadata: Any,
    progress: bool,
) -> Study:
    sheet = _sheet(metadata, listing)
    described = {"natscene": natscene.__version__} | settings.to_dict()
    path = None if out is None else _store_path(out, metadata)
    with open_store(path) as store:
        last_reused = store.last_id()
        _fill(store, runner, listing, _plan(store, listing, described, sheet), progress=progress)
        study = load_study(Stored(path or store.database), last_reused=last_reused)
        if path:
            study.to_csv(path.with_name(TABLE_NAME))
    return study


def _plan(
    store: Store, listing: Listing, settings: dict[str, Any], sheet: str | None
) -> list[Part]:
    """Make ``listing`` the study's inputs, and give the parts of its files that are not done."""
    if listing.total == len(listing.files) and store.has_arrays():
        raise InputError(
            "the folder holds results for arrays, which a run on files alone would delete; "
            "give the arrays again, or use another folder"
        )
    notes = [*store.adopt(settings), *listing.notes]
    if left := store.count_left_out(listing.files):
        notes.append(
            f"The table no longer has {counted(left, 'image')} of the earlier run, "
            "whose files are gone or were not among the paths this time."
        )
    if sheet is None and (sheet := read_facts(store.database).get("metadata")):
        notes.append("Kept the metadata of the earlier run; giving other metadata replaces it.")
    pending = store.plan(listing.files)
    root = listing.root and printable(listing.root)
    versions = library_versions()
    store.describe(root=root, notes=notes, metadata=sheet, versions=versions, finished=False)
    store.commit()
    return pending


def _fill(
    store: Store, runner: Runner, listing: Listing, pending: list[Part], *, progress: bool
) -> None:
    total = listing.total and listing.total - len(listing.files) + len(pending)
    parts = itertools.chain(map(store.begin, pending), map(Part, listing.arrays))
    try:
        with progress_bar("Analysing", total, shown=progress and total != 0) as advance:
            for part, done in runner.run(parts, total):
                store.save(part.source, done)
                advance(done.next_index is None, len(done.answers))
        store.describe(finished=True)
    finally:
        store.commit()


def _store_path(out: AnyPath, metadata: Any) -> Path:
    folder = Path(out).expanduser().absolute()
    check_writable(
        [folder / TABLE_NAME], inputs=[metadata] if isinstance(metadata, str | Path) else []
    )
    return make_folder(folder) / STORE_NAME


def _sheet(metadata: Any, listing: Listing) -> str | None:
    if metadata is None:
        return None
    from natscene.study.metadata import check_one_key, read_metadata

    sheet = read_metadata(metadata)
    check_one_key(
        dict.fromkeys(source.name for source in listing.files), sheet, str(listing.root or "")
    )
    return sheet.to_json()
