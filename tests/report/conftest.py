import numpy as np
import pytest

import natscene as ns
from tests.reference.fields import dead_leaves, gaussian_field

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="session")
def page(tmp_path_factory):
    """The report of two groups, with hostile names and one broken file, and its study."""
    folder = tmp_path_factory.mktemp("report")
    for group in ("leaves", f"$x^$ {HOSTILE}"):
        (folder / "in" / group).mkdir(parents=True)
        for seed in range(28):
            made = dead_leaves((64, 64), seed, leaves=60)
            made = made if group == "leaves" else gaussian_field((64, 64), 1.5, seed)
            np.save(folder / "in" / group / (f"{seed}.npy" if seed else f"{HOSTILE}.npy"), made)
    (folder / "in/leaves/broken.npy").write_text("no array")
    (folder / "m.csv").write_text("file,__proto__\nleaves/1.npy,</script><script>alert(2)//\n")
    study = ns.analyze(folder / "in", metadata=folder / "m.csv", workers=1)
    return ns.write_report(study, folder / "report.html"), study
