"""From a reading to a store and its data card."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from rnc.errors import UserError
from rnc.files import whole
from rnc.prepare.card import write_card
from rnc.prepare.reading import LeftOut, Note, Reading
from rnc.prepare.tally import Tally
from rnc.prepare.workers import Outcome, outcomes
from rnc.progress import bars_hidden
from rnc.store import Sample, write_store


def prepare(
    reading: Reading,
    store: Path,
    card: Path,
    *,
    max_bad_share: float,
    generated: bool,
    workers: int | None = None,
) -> None:
    """Write the store and the card's folder, and print a summary. Both appear whole or not at all.

    Raises UserError when nothing is usable, or as soon as over `max_bad_share` of the files are damaged.
    """
    reading = replace(reading, info=reading.info.model_copy(update={"generated": generated}))
    with whole(card) as draft:

        def add_card(tally: Tally) -> None:
            draft.mkdir()
            write_card(draft, tally, reading.describe(tally.notes, draft) if reading.describe else "")

        tally = fill_store(reading, store, max_bad_share=max_bad_share, workers=workers, finish=add_card)
    print(tally.summary())


def fill_store(
    reading: Reading,
    store: Path,
    *,
    max_bad_share: float,
    workers: int | None = None,
    finish: Callable[[Tally], None] = lambda tally: None,
) -> Tally:
    """Write the store alone. It appears only after `finish` has succeeded."""
    tally, name, jobs = Tally(reading.info, list(reading.left_out)), reading.info.dataset, len(reading.jobs)
    with (
        closing(outcomes(reading, workers)) as results,
        tqdm(
            results, name, jobs, unit=reading.job_name, delay=2, leave=False, disable=bars_hidden()
        ) as progress,
    ):

        def samples() -> Iterator[Sample]:
            yield from _checked(progress, jobs, tally, max_bad_share)
            finish(tally)

        write_store(store, tally.info, samples())
    return tally


def _checked(results: Iterable[Outcome], jobs: int, tally: Tally, max_bad_share: float) -> Iterator[Sample]:
    bad: float = sum(left.damaged for left in tally.left_out)
    files = jobs + bad

    def check_damage() -> None:
        if bad and bad / files > max_bad_share:
            raise UserError(
                f"{tally.info.dataset}: at least {bad:,.0f} of {files:,.0f} files are damaged or missing, "
                f"which is over max_bad_share ({max_bad_share}). Check the source, or raise it.\n"
                + _examples([left for left in tally.left_out if left.damaged])
            )

    check_damage()
    for outcome in results:
        # A job of many samples is one file, so each of them is that part of a file.
        parts = [part for part in outcome if not isinstance(part, Note)]
        bad += sum(isinstance(part, LeftOut) and part.damaged for part in parts) / max(1, len(parts))
        tally.add(outcome)
        check_damage()
        yield from (part for part in parts if isinstance(part, Sample))
    if not tally.splits:
        raise UserError(f"{tally.info.dataset} has no usable samples.\n{_examples(tally.left_out)}".strip())


def _examples(left_out: list[LeftOut]) -> str:
    first = {left.reason: left for left in reversed(left_out)}
    return "\n".join(
        f"  {count:,} {reason}, such as {_named(first[reason].id)} {first[reason].detail}".rstrip()
        for reason, count in Counter(left.reason for left in left_out).most_common()
    )


def _named(sample: str) -> str:
    """The samples of a user's own file go by their rows."""
    return f"row {sample}," if sample.isdigit() else repr(sample)
