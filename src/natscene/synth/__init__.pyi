from .equating import equate as equate
from .gaussian import noise as noise
from .intermittency import intermittent as intermittent
from .likeness import like as like
from .quadtree import multiplicative_cascade as multiplicative_cascade
from .scrambling import scramble as scramble
from .wavelet import wavelet_cascade as wavelet_cascade
