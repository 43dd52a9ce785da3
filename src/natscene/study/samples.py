"""Sample photographs from inside scikit-image's wheel, so that nothing is downloaded."""

from importlib.resources import files
from pathlib import Path

from natscene.study.outputs import write_file

# Everyday scenes and natural surfaces in sharp focus, as the papers studied.
_NAMES = (
    *("brick.png", "camera.png", "coffee.png", "coins.png", "grass.png", "gravel.png"),
    *("moon.png", "motorcycle_left.png", "rocket.jpg"),
)


def sample_paths() -> list[Path]:
    return [Path(str(files("skimage") / "data" / name)) for name in _NAMES]


def copy_samples(folder: Path) -> list[Path]:
    """The samples, copied to where a user can try other commands on them."""
    return [
        write_file(folder / path.name, path.read_bytes(), analysable=True)
        for path in sample_paths()
    ]
