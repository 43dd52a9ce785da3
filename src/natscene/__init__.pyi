from . import stimuli as stimuli
from . import synth as synth
from .core.errors import InputError as InputError
from .core.threads import limit_threads as limit_threads
from .image import Image as Image
from .io.reading import read as read
from .io.writing import write as write
from .multiscale.estimate import multiscaling as multiscaling
from .multiscale.normalised import normalised_scaling as normalised_scaling
from .multiscale.normalised import select_by_chi2 as select_by_chi2
from .multiscale.pooling import pool as pool
from .multiscale.result import Multiscaling as Multiscaling
from .multiscale.singular import singularities as singularities
from .multiscale.surrogates import gaussian_test as gaussian_test
from .report.page import write_report as write_report
from .spectral.estimate import spectrum as spectrum
from .spectral.filtered import log_spectrum_image as log_spectrum_image
from .spectral.filtered import whitened_image as whitened_image
from .spectral.result import Spectrum as Spectrum
from .study.analysis import analyze as analyze
from .study.result import Study as Study
from .study.result import open_study as open_study
from .study.set_distribution import distribution_test as distribution_test
from .study.set_spectra import estimate_calibration as estimate_calibration
from .study.set_spectra import information_gain as information_gain
from .study.set_spectra import mean_spectrum as mean_spectrum

__version__: str
