"""``natscene demo``: the whole product on sample photographs."""

from pathlib import Path

from natscene.cli import options, terminal
from natscene.cli.analyze import REPORT_MODULE, REPORT_NAME, start_workers, summarise


def demo(out: options.Out = Path("natscene-demo")) -> None:
    """Analyse sample photographs, and compare them with noise that has their spectra."""
    start_workers(REPORT_MODULE)
    import natscene as ns
    from natscene.study.outputs import write_file
    from natscene.study.samples import copy_samples

    photographs = copy_samples(out / "photos")
    study = ns.analyze(photographs, out=out, progress=True)
    summarise(study)

    from natscene.report.demonstration import write_scrambled_report
    from natscene.report.portrait import portrait

    images = {path.name: ns.read(path) for path in photographs}
    figure = portrait(images["camera.png"], "camera.png", "png", spectral={}, multiscale={})
    terminal.result(f"One photograph: {write_file(out / 'camera-inspected.png', figure)}")

    page = write_scrambled_report(list(images.values()), out / "scrambled.html")
    terminal.result(f"Against the same photographs with random phases: {page}")
    terminal.result(ns.write_report(study, out / REPORT_NAME).absolute())
