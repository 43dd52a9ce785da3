"""The record of a set of stimuli."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from natscene.core.results import Result, plain

MANIFEST = "manifest.json"


@dataclass(frozen=True, eq=False, repr=False)
class Manifest(Result):
    """What was asked for, and what each file measures as saved."""

    _shown = ("generator", "seed", "mean", "rms_contrast", "clipped")
    _exported = ("settings", "saving", "versions", "notes", "failures", "files")

    directory: Path
    generator: str
    seed: int | None
    settings: dict[str, Any]
    saving: dict[str, Any]
    versions: dict[str, str]
    mean: float | None
    """The set's; None where each image has its own."""
    rms_contrast: float | None
    files: list[dict[str, Any]]
    """For each: ``file``, ``clipped``, ``wanted``, ``measured``, and its ``rng`` or ``source``."""
    failures: list[dict[str, str]]
    """The ``source`` and ``error`` of each input that gave no stimulus."""
    notes: list[str]

    @property
    def clipped(self) -> float:
        """The largest share of a file's pixels that were clipped."""
        return max(entry["clipped"] for entry in self.files)

    @property
    def paths(self) -> list[Path]:
        return [self.directory / entry["file"] for entry in self.files]

    def to_json(self) -> str:
        return json.dumps(plain(self, nan=None), indent=2) + "\n"
