import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import natscene as ns
from natscene.synth.levels import set_levels
from tests.reference.stimuli import contrast


@given(st.floats(-3, 3).filter(lambda skew: abs(skew) > 0.01), st.none() | st.floats(0.01, 0.99))
def test_chosen_levels_fit_a_display(skew, mean):
    field = skew * np.exp(abs(skew) * np.random.default_rng(0).standard_normal((40, 40)))
    levelled = set_levels(field, mean=mean)
    assert 0 <= levelled.min() < levelled.max() <= 1
    assert mean is None or levelled.mean() == pytest.approx(mean)


def test_a_given_contrast_is_kept_and_the_mean_makes_room():
    field = set_levels(np.random.default_rng(0).exponential(size=(40, 40)), rms_contrast=0.8)
    assert contrast(field) == pytest.approx(0.8)
    assert field.max() == pytest.approx(0.999)


def test_a_constant_field_is_refused():
    with pytest.raises(ns.InputError, match="constant"):
        set_levels(np.ones((4, 4)))
