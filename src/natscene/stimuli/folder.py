"""The folder of a set. Files wait out of sight until all have passed, then appear together."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from natscene.core.errors import InputError
from natscene.core.results import plain
from natscene.core.text import listed
from natscene.core.threads import limit_threads, strips
from natscene.stimuli.manifest import MANIFEST, Manifest
from natscene.stimuli.saving import MislabelledError, Saving, Stimulus, save
from natscene.stimuli.spool import Shelf, Spool
from natscene.study.outputs import AnyPath, Draft, check_writable, make_folder, move_in, write_draft
from natscene.study.running.progress import progress_bar
from natscene.study.versions import library_versions
from natscene.synth.batches import in_batches

_THREADED_PIXELS = 1 << 14
_SAVED_TOGETHER = 8
"""Of images too small for threads."""


@dataclass(frozen=True)
class Job:
    """What determines a set, but for its count."""

    generator: str
    seed: int | None
    settings: dict[str, Any]


@dataclass
class Folder:
    """A set in the making."""

    directory: Path
    staging: Path
    saving: Saving
    job: Job
    progress: bool
    _context: ExitStack
    files: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures: list[dict[str, str]] = field(default_factory=list)
    _together: int = 1
    _earlier: list[Path] = field(default_factory=list)
    _drafts: list[Draft] = field(default_factory=list)

    def spool(self, name: str) -> Spool:
        return Spool(self.staging / f".{name}")

    def shelf(self, name: str) -> Shelf:
        return Shelf(self.staging / f".{name}")

    def expect(self, pixels: int) -> None:
        """Be told the size of the largest image."""
        self._context.enter_context(threads_for(pixels))
        self._together = _SAVED_TOGETHER if pixels < _THREADED_PIXELS else 1

    def steps[Item, Outcome](
        self, job: Callable[[Item], Outcome], items: Sequence[Item], stage: str
    ) -> Iterator[Outcome]:
        """`in_batches`, with a progress bar if one was asked for."""
        with progress_bar(stage, len(items), shown=self.progress) as advance:
            for outcome in in_batches(job, items):
                advance(1, 1)
                yield outcome

    def each[Item, Outcome](
        self, job: Callable[[Item], Outcome], items: Sequence[Item], stage: str
    ) -> list[Outcome]:
        return list(self.steps(job, items, stage))

    def claim(self, stems: Iterable[str], *, inputs: Iterable[str] = ()) -> None:
        """Refuse now if the set would replace an input, a foreign file or a different set."""
        names = {f"{stem}.{self.saving.format}" for stem in stems}
        places = [self.directory / name for name in (MANIFEST, *names)]
        check_writable(places, inputs=inputs, analysable=True)
        if not (self.directory / MANIFEST).exists():
            return
        earlier = json.loads((self.directory / MANIFEST).read_text(encoding="utf-8"))
        paths = (self.directory / Path(entry["file"]).name for entry in earlier["files"])
        self._earlier = [path for path in paths if path.exists()]
        job = plain(vars(self.job) | {"saving": self.saving.described()}, nan=None)
        is_repeat = all(earlier[key] == value for key, value in job.items())
        is_covered = names >= {path.name for path in self._earlier}
        if self._earlier and not (self.saving.overwrite or (is_repeat and is_covered)):
            raise InputError(
                f"{self.directory} holds another set of stimuli; choose another folder, or "
                "replace that set with --overwrite"
            )
        check_writable(self._earlier, inputs=inputs, analysable=True)

    def stage[Item](self, make: Callable[[Item], Stimulus | None], items: Sequence[Item]) -> None:
        """Save out of sight the stimulus that each item makes, if it makes one."""

        def save_some(part: slice) -> list[tuple[Draft, dict[str, Any]]]:
            return save(self.staging, [*filter(None, map(make, items[part]))], self.saving)

        with progress_bar("Saving", len(items), shown=self.progress) as advance:
            parts = strips(len(items), self._together)
            for part, saved in zip(parts, in_batches(save_some, parts), strict=True):
                advance(part.stop - part.start, len(saved))
                for draft, entry in saved:
                    self._drafts.append(draft)
                    self.files.append(entry)

    def fail(self, source: str, error: object) -> None:
        self.failures.append({"source": source, "error": str(error).removeprefix(f"{source}: ")})

    def require(self, anything: object) -> None:
        """Refuse to go on when every input has failed."""
        if not anything:
            causes = listed((f"{f['source']}: {f['error']}" for f in self.failures), most=3)
            raise InputError(f"no stimulus could be made. {causes}")

    def publish(self, *, mean: float | None, rms_contrast: float | None) -> Manifest:
        """Put the staged files and their manifest in place of the earlier set."""
        self.require(self.files)
        manifest = Manifest(
            directory=self.directory,
            saving=self.saving.described(),
            versions=library_versions(),
            mean=mean,
            rms_contrast=rms_contrast,
            files=self.files,
            failures=self.failures,
            notes=self.notes,
            **vars(self.job),
        )
        record = write_draft(self.staging, MANIFEST, manifest.to_json().encode())
        check_writable(self._earlier, analysable=True)
        for path in self._earlier:
            path.unlink(missing_ok=True)
        # The manifest leads, so that a run killed here leaves no file under the old one.
        move_in(self.directory, [record, *self._drafts])
        return manifest


def threads_for(pixels: int) -> AbstractContextManager[None]:
    """For small images, threads would only take turns."""
    return limit_threads(1) if pixels < _THREADED_PIXELS else nullcontext()


@contextmanager
def open_folder(out: AnyPath, job: Job, saving: Saving | None, progress: bool) -> Iterator[Folder]:
    """A `Folder` that leaves nothing behind unless it is published."""
    is_new, directory = not os.path.lexists(out), make_folder(out)
    try:
        with ExitStack() as context:
            # A traceback may keep a shelved file mapped, and some systems cannot then remove it.
            hidden = TemporaryDirectory("", ".natscene-", directory, ignore_cleanup_errors=True)
            staging = Path(context.enter_context(hidden))
            yield Folder(directory, staging, saving or Saving(), job, progress, context)
    except MislabelledError as error:
        raise InputError(f"{error}. Nothing was written.") from None
    finally:
        if is_new:
            with suppress(OSError):  # It is not empty.
                directory.rmdir()
