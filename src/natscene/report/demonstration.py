"""The demo's second page: photographs against noise that has their spectra."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from natscene.image import Image
from natscene.report.page import write_report
from natscene.study.analysis import analyze
from natscene.synth.levels import set_levels
from natscene.synth.scrambling import scramble


def write_scrambled_report(photographs: Sequence[Image], path: Path) -> Path:
    """Each photograph is paired with its phase-scrambled twin, at the twin's mean and contrast."""
    twins = [scramble(photograph, rng=seed) for seed, photograph in enumerate(photographs)]
    matched = [
        set_levels(np.array(one, float), mean=twin.mean(), rms_contrast=twin.std() / twin.mean())
        for one, twin in zip(photographs, twins, strict=True)
    ]
    groups = {"photographs": matched, "scrambled": twins}
    scenes = [(f"{name}/array_{n:06d}", n) for name in groups for n in range(len(twins))]
    study = analyze(groups, metadata=pd.DataFrame(scenes, columns=["file", "scene"]))
    comparison = study.compare(cluster="scene", statistics=["alpha", "beta", "tau2"])
    comparison.notes.append("Each photograph was rescaled to the mean and contrast of its twin.")
    return write_report(study, path, comparison=comparison)
