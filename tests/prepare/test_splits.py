from collections import Counter

import pytest

from rnc.errors import UserError
from rnc.prepare.splits import split_groups

GROUPS = [f"g{n}" for n in range(200)]


@pytest.mark.parametrize(
    ("count", "val", "test", "expected"),
    [(200, 0.1, 0.25, (130, 20, 50)), (3, 0.01, 0.01, (1, 1, 1)), (10, 0, 0.2, (8, 0, 2))],
)
def test_shares_count_groups(count, val, test, expected):
    counts = Counter(split_groups(GROUPS[:count], val, test, 0).values())
    assert (counts["train"], counts["val"], counts["test"]) == expected


def test_only_the_seed_and_the_set_of_groups_matter():
    split = split_groups(GROUPS, 0.2, 0.2, 1)
    assert split_groups(GROUPS[::-1] + GROUPS[:50], 0.2, 0.2, 1) == split
    assert split_groups(GROUPS, 0.2, 0.2, 2) != split


def test_too_few_groups():
    with pytest.raises(UserError, match="2 groups are too few"):
        split_groups("abab", 0.1, 0.1, 0)
