import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from rnc.errors import UserError
from rnc.heads.base import bin_indices
from rnc.heads.settings import LabelSettings
from rnc.heads.space import LabelSpace


def fit(labels, **options):
    return LabelSpace.fit(np.array(labels, float).reshape(len(labels), -1), LabelSettings(**options))


def layout(space):
    return [(a.bins.first, a.bins.width, a.bins.count) for a in space.axes]


def test_ranges_give_the_first_and_last_centres():
    assert layout(fit([30, 40], bin_width=1, ranges=[(0, 101)])) == [(0, 1, 102)]
    assert layout(fit([0.2, 0.3], bin_width=0.1, ranges=[(0.1, 0.4)])) == [(0.1, 0.1, 4)]
    assert layout(fit([5, 6], ranges=[(-63, 63)])) == [(-63, 2, 64)]


def test_each_dimension_has_its_own_bins():
    assert layout(fit([[-20, -1], [49, 1]], bin_width=0.5)) == [(-20, 0.5, 139), (-1, 0.5, 5)]


def test_whole_labels_lie_on_centres_despite_a_fractional_extreme():
    assert layout(fit([-2.4, 0, 1, 1, 3], bin_width=1)) == [(-3, 1, 7)]


def test_a_label_goes_to_the_nearest_centre_and_the_end_bins_take_the_rest():
    labels = torch.tensor([-1e300, -2.0, -1.76, -1.75, 0.2, 1.0, 1e300], dtype=torch.float64)[:, None]
    assert bin_indices(labels, fit([-2, 1], bin_width=0.5))[:, 0].tolist() == [0, 0, 0, 1, 4, 6, 6]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.integers(-5000, 5000), min_size=1, max_size=20),
    st.sampled_from([1e-6, 0.1, 1.0, 1e9]),
    st.sampled_from([None, 7.0, 250.0]),
)
def test_every_training_label_is_within_half_a_bin_of_its_centre(values, scale, width):
    labels = torch.tensor(values, dtype=torch.float64)[:, None] * scale
    space = fit(labels.numpy(), bin_width=width and width * scale)
    bins = space.axes[0].bins
    centres = bins.first + bins.width * bin_indices(labels, space).double()
    assert (centres - labels).abs().max() <= 0.500001 * bins.width
    assert LabelSpace.model_validate_json(space.model_dump_json()) == space


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ([0, 1e9], {"bin_width": 1}, "1e\\+09 bins.*Raise bin_width"),
        ([0, 1], {"bin_width": 1e-320}, "Raise bin_width"),
        ([0, 1], {"ranges": [(0, 1), (0, 1)]}, "one range per label dimension"),
        ([0, 1], {"ranges": [(5, 1)]}, "from low to high"),
        ([0, np.nan], {}, "finite"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_unusable_labels_or_settings_are_refused(labels, options, message):
    with pytest.raises(UserError, match=message):
        fit(labels, **options)
