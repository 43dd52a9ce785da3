"""What all results share: a readable ``repr`` and ``to_dict``."""

import math
from collections.abc import Mapping, Set
from dataclasses import fields, is_dataclass
from typing import Any, ClassVar

import numpy as np


class Result:
    """Base of the ``@dataclass(frozen=True, eq=False, repr=False)`` results."""

    _shown: ClassVar[tuple[str, ...]] = ()
    """Attributes in the ``repr``."""
    _exported: ClassVar[tuple[str, ...]] = ()
    """Further attributes in ``to_dict``."""

    def to_dict(self) -> dict[str, Any]:
        """The numbers, flags and settings as plain Python values."""
        return {name: plain(getattr(self, name)) for name in (*self._shown, *self._exported)}

    def __repr__(self) -> str:
        shown = ", ".join(f"{name}={_brief(getattr(self, name))}" for name in self._shown)
        text = f"{type(self).__name__}({shown})"
        if "assumed_encoding" in getattr(self, "flags", ()):
            encoding = getattr(self, "encoding", "linear")
            text += f"\n  No encoding was declared, so the values were taken as {encoding}."
        return text


def plain(value: Any, *, nan: float | None = math.nan) -> Any:
    """``value`` as lists, dicts, numbers and text. For strict JSON, pass ``nan=None``."""
    if value is None or isinstance(value, int) or type(value) is str:
        return value
    if type(value) is float:
        return value if nan is not None or math.isfinite(value) else None
    if isinstance(value, Result):
        return plain(value.to_dict(), nan=nan)
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name), nan=nan) for field in fields(value)}
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist(), nan=nan)
    if hasattr(value, "to_dict"):  # A pandas table.
        return plain(value.to_dict(), nan=nan)
    if isinstance(value, Mapping):
        return {str(key): plain(item, nan=nan) for key, item in value.items()}
    if isinstance(value, Set):
        return sorted(value)
    if isinstance(value, list | tuple | range):
        return [plain(item, nan=nan) for item in value]
    return value


def _brief(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return f"{value:.4g}"
    if isinstance(value, tuple):
        return f"({', '.join(map(_brief, value))})"
    if isinstance(value, Set):
        return f"{{{', '.join(sorted(value))}}}"
    if isinstance(value, np.ndarray):
        return np.array2string(value, precision=3, threshold=8, edgeitems=2, separator=", ")
    return repr(plain(value))
