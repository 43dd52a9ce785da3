import numpy as np
import pytest

import natscene as ns

IMAGE = np.random.default_rng(0).random((64, 64))
CALLS = {
    "noise": lambda rng: ns.synth.noise(64, rng=rng),
    "multiplicative_cascade": lambda rng: ns.synth.multiplicative_cascade(64, rng=rng),
    "wavelet_cascade": lambda rng: ns.synth.wavelet_cascade(64, rng=rng),
    "wavelet_catalogue": lambda rng: ns.synth.wavelet_catalogue(64, rng=rng),
    "intermittent": lambda rng: ns.synth.intermittent(256, rng=rng),
    "scramble": lambda rng: ns.synth.scramble(IMAGE, rng=rng),
    "gaussian_test": lambda rng: ns.gaussian_test(IMAGE, rng=rng),
    "pool": lambda rng: ns.pool([ns.multiscaling(IMAGE), ns.multiscaling(IMAGE**2)], rng=rng),
}


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("rng", [-1, 0.5, "seven"])
def test_a_bad_seed_is_named(name, rng):
    with pytest.raises(ns.InputError, match="rng must be a whole number"):
        CALLS[name](rng)
