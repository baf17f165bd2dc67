import pytest

from rnc.errors import UserError
from rnc.subset import Selection
from tests.stores import image_store


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return image_store(tmp_path_factory.mktemp("store") / "s.h5", n=200)


def test_held_out_labels_are_only_in_the_test_split(store):
    selection = Selection(held_out=[(10, 20)])
    for split, present in (("train", False), ("val", False), ("test", True)):
        labels = selection.subset(store, split).labels
        assert ((labels >= 10) & (labels <= 20)).any() == present


def test_smaller_training_sets_lie_in_larger_ones_and_leave_validation_whole(store):
    small, large = (set(Selection(train_size=size).subset(store, "train").indices) for size in (20, 70))
    assert (len(small), len(large)) == (20, 70)
    assert small < large < set(store.indices("train"))
    assert len(Selection(train_size=20).subset(store, "val")) == 40


def test_groups_apply_to_every_split(store):
    for split in ("train", "val", "test"):
        assert set(Selection(groups={"camera": ["c1"]}).subset(store, split).group("camera")) == {"c1"}


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ({"train_size": 121}, "has 120"),
        ({"groups": {"camera": ["c1", "c9"]}}, "c9"),
        ({"groups": {"lens": ["1"]}}, "no group 'lens'"),
        ({"held_out": [(0, 40)]}, "no train samples"),
        ({"held_out": [(50, 60)]}, "covers none of the test labels"),
    ],
)
def test_a_selection_that_cannot_be_met_is_refused(store, selection, message):
    with pytest.raises(UserError, match=message):
        Selection(**selection).subset(store, "train")
