import csv
import json
import multiprocessing
import os

import pytest
from PIL import Image

from rnc.errors import UserError
from rnc.prepare.build import prepare
from rnc.prepare.reading import Job, LeftOut, Reading
from rnc.prepare.workers import outcomes
from rnc.store import Store, StoreInfo
from tests.prepare.conversions import convert

INFO = StoreInfo(dataset="toy", modality="image", label_names=("y",), unit="m")


def run(folder, faults=(), *, count=30, max_bad_share=0.1, workers=1, generated=False, **reading):
    jobs = [Job(str(n), dict(faults).get(n)) for n in range(count)]
    prepare(
        Reading(INFO, jobs, convert, jobs_per_task=4, **reading),
        folder / "store.h5",
        folder / "card",
        max_bad_share=max_bad_share,
        generated=generated,
        workers=workers,
    )


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def left_out(folder):
    return list(csv.reader((folder / "card" / "left_out.csv").read_text().splitlines()))[1:]


def test_the_card_counts_what_the_store_holds(tmp_path, capsys):
    run(tmp_path, {0: "raises", 4: "damaged"}, left_out=[LeftOut("x", "no label")])
    assert list(Store(tmp_path / "store.h5").ids) == [str(n) for n in range(30) if n not in (0, 4)]
    facts = json.loads((tmp_path / "card" / "card.json").read_text())
    assert facts["samples"] == {"train": 9, "val": 9, "test": 10}
    assert facts["labels"]["y"]["train"] == {"min": 1.5, "median": 7.5, "max": 13.5, "mean": 7.5, "sd": 3.873}
    assert list(facts["groups"]["own"].values()) == [9, 9, 10, 0, 0, 0]
    assert list(facts["groups"]["shared"].values()) == [1, 2, 2, 1, 1, 2]
    assert left_out(tmp_path) == [
        ["x", "no label", "", "False"],
        ["0", "unreadable file", "OSError: cannot open '0.jpg' with <object object>", "True"],
        ["4", "truncated image", "5 bytes", "True"],
    ]
    assert "left out: 1 truncated image" in capsys.readouterr().out
    assert len(Image.open(tmp_path / "card" / "labels.png").getcolors(10_000)) > 4


@pytest.mark.parametrize("generated", [False, True])
def test_generated_data_says_so(tmp_path, capsys, generated):
    run(tmp_path, generated=generated)
    assert Store(tmp_path / "store.h5").info.generated is generated
    assert ("Generated data" in (tmp_path / "card" / "card.md").read_text()) is generated
    assert ("generated" in capsys.readouterr().out) is generated


def test_workers_change_no_byte(tmp_path):
    processes = []

    def describe(notes, folder):
        processes.append({note.values["process"] for note in notes})
        (folder / "notes.txt").write_text(" ".join(note.id for note in notes))
        return "## Notes"

    for workers in (1, 2):
        run(tmp_path / str(workers), {7: "raises"}, count=300, workers=workers, describe=describe)
    assert contents(tmp_path / "1") == contents(tmp_path / "2")
    assert processes[0] == {os.getpid()} and os.getpid() not in processes[1]


@pytest.mark.parametrize(("megabytes", "workers"), [(700, 2), (3000, 0)])
def test_many_cores_start_no_more_workers_than_fit_in_memory(monkeypatch, megabytes, workers):
    monkeypatch.setattr("joblib.cpu_count", lambda: 64)
    jobs, others = [Job(str(n), None) for n in range(9)], set(multiprocessing.active_children())
    reading = Reading(INFO, jobs, convert, jobs_per_task=1, worker_megabytes=megabytes)
    running = [len(set(multiprocessing.active_children()) - others) for _ in outcomes(reading, None)]
    assert running == [workers] * 9


@pytest.mark.parametrize(
    ("faults", "missing", "passes"),
    [
        (["damaged"] * 3, 0, True),
        (["damaged"] * 4, 0, False),
        (["half damaged"] * 6, 0, True),
        (["half damaged"] * 7, 0, False),
        (["damaged"] * 2, 2, False),
        ([], 4, False),
    ],
)
def test_too_much_damage_fails_and_changes_nothing(tmp_path, faults, missing, passes):
    run(tmp_path, count=5)
    before = contents(tmp_path)
    listed = [LeftOut("gone", "missing", damaged=True)] * missing + [LeftOut("night", "by rule")] * 100
    if passes:
        run(tmp_path, dict(enumerate(faults)), left_out=listed)
    else:
        with pytest.raises(UserError, match=r"(?s)over max_bad_share \(0.1\).*such as"):
            run(tmp_path, dict(enumerate(faults)), left_out=listed)
    assert (contents(tmp_path) != before) is passes


def test_a_card_that_fails_leaves_no_store(tmp_path):
    with pytest.raises(ZeroDivisionError):
        run(tmp_path, describe=lambda notes, folder: 1 / 0)
    assert not list(tmp_path.iterdir())


def test_nothing_usable_says_why(tmp_path):
    with pytest.raises(UserError, match=r"no usable samples\.\n  2 outside the hours"):
        run(tmp_path, count=0, left_out=[LeftOut("a", "outside the hours")] * 2)


def test_the_machines_faults_are_not_blamed_on_a_file(tmp_path):
    with pytest.raises(MemoryError):
        run(tmp_path, {3: "no memory"})
    with pytest.raises(UserError, match="A worker died"):
        run(tmp_path, {3: "dies"}, workers=2)
    assert not list(tmp_path.iterdir())


def test_text_from_data_stays_text(tmp_path):
    run(tmp_path, left_out=[LeftOut("=1+1", "<b>a|b</b>", "@caf\udc82")])
    assert left_out(tmp_path) == [["'=1+1", "<b>a|b</b>", "'@caf\\udc82", "False"]]
    assert r"| \<b\>a\|b\</b\> | 1 |" in (tmp_path / "card" / "card.md").read_text()
