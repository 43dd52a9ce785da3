"""One row of the table in words."""

from collections.abc import Mapping
from typing import Any

from natscene.report.glossary import FLAG_MEANINGS


def description(row: Mapping[str, Any]) -> list[str]:
    """Lines on one image. An undefined value is None, and ``flags`` is a list."""

    def value(name: str, form: str = ".3f") -> str:
        return "undefined" if row[name] is None else format(row[name], form)

    def interval(name: str) -> str:
        if row[f"{name}_low"] is None:
            return ""
        return f" (95% interval {value(f'{name}_low', '.2f')} to {value(f'{name}_high', '.2f')})"

    size = f"{row['height']} x {row['width']} pixels"
    if row["unit"] != "pixel":
        size += f" of {row['dy']:.4g} x {row['dx']:.4g} {row['unit']}"
    if row["valid_fraction"] < 1:
        size += f", {1 - row['valid_fraction']:.1%} missing"
    band = f"{value('band_low', '.4g')} to {value('band_high', '.4g')} cycles per {row['unit']}"
    whitened = value("whitened_contrast", ".3g")
    whitened += f" per {row['unit']}" * (row["whitened_contrast"] is not None)
    degrees = value("wavevector_angle", ".0f")
    angle = f", with the wave vector at {degrees} degrees (0 is vertical stripes)"
    verdict = "holds" if row["log_poisson"] else "is not accepted; the flags say why"
    return [
        f"{row['path']}: {size}, read as {row['encoding']}",
        "",
        "Power spectrum",
        f"  Exponent α      {value('alpha')}{interval('alpha')}",
        *[f"                  Power falls as 1/f^α from {band}."] * (row["alpha"] is not None),
        f"  Contrast        r.m.s. {value('rms_contrast')}, in the band {value('band_contrast')}, "
        f"whitened {whitened}; the mean is {value('mean', '.4g')}",
        f"  Anisotropy      {value('anisotropy')}" + angle * (row["wavevector_angle"] is not None),
        "",
        "Multiscaling of edges",
        f"  Log-Poisson β   {value('beta')}{interval('beta')}",
        "                  Near 0 a few sharp edges dominate; near 1 none do.",
        f"  Sharpest edges  dimension D∞ {value('d_inf')}, strength Δ {value('delta')}",
        f"  Fit             τ₂ {value('tau2')}, χ² {value('chi2', '.3g')}. The law {verdict}.",
        *(["", "Flags"] if row["flags"] else []),
        *(f"  {flag}: {FLAG_MEANINGS[flag]}" for flag in row["flags"]),
    ]
