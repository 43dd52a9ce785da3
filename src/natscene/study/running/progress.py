"""A progress bar on stderr."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(
    label: str, total: int | None, *, shown: bool
) -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call with the number of sources and of images just finished."""
    if not shown:
        yield lambda sources, images: None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("images: {task.fields[images]:,}"),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
    )
    console = Console(stderr=True)
    with progress.Progress(
        *columns, console=console, refresh_per_second=4, redirect_stdout=False
    ) as bar:
        task = bar.add_task(label, total=total, images=0)
        count = 0

        def advance(sources: int, images: int) -> None:
            nonlocal count
            count += images
            bar.update(task, advance=sources, images=count)

        yield advance
