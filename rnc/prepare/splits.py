"""Splits that keep dependent samples, such as one person's or one day's, together."""

import hashlib
from collections.abc import Iterable

from rnc.errors import UserError
from rnc.store import Split


def split_groups(groups: Iterable[str], val_share: float, test_share: float, seed: int) -> dict[str, Split]:
    """The split of each distinct group. A share counts groups, and one above zero gets at least one.

    The result depends on neither the order of `groups` nor their repeats. Raises UserError when no
    group would be left to train on.
    """
    # A hash, unlike a library's generator, gives the same order in every version.
    order = sorted(set(groups), key=lambda group: hashlib.sha256(ascii((seed, str(group))).encode()).digest())
    val, test = (max(1, round(share * len(order))) if share else 0 for share in (val_share, test_share))
    if val + test >= len(order):
        raise UserError(
            f"{len(order)} groups are too few for val_share {val_share} and test_share {test_share}: "
            "none is left to train on. Add data or lower the shares."
        )
    return {
        group: "test" if place < test else "val" if place < test + val else "train"
        for place, group in enumerate(order)
    }
