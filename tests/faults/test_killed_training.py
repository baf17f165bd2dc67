import json
import shlex
import signal
from collections import defaultdict

import pytest

from rnc.model import Model
from rnc.training.frozen import fit_heads
from rnc.training.search import search_rates
from rnc.training.settings import Search
from tests.distributed.loopback import TORCHRUN
from tests.faults.processes import MARKS, leftovers, wait_for
from tests.faults.toy import STEPS, Toy, curve, logged, one_thread, statuses
from tests.training.runs import QUIET, heads_run, run

pytestmark = MARKS

IN_EPOCH_4 = {"event": "step", "count": 3 * STEPS + 1}


def with_recipe(settings, **changes):
    return settings.model_copy(update={"recipe": settings.recipe.model_copy(update=changes)})


@pytest.mark.parametrize(
    ("settings", "number"),
    [
        (run(5, name="dino"), signal.SIGTERM),
        (
            with_recipe(run(5, name="lds_fds", head="l1"), optimiser="adamw", warmup=0.1, averaged=0.9),
            signal.SIGKILL,
        ),
    ],
    ids=["teacher", "statistics, AdamW and average"],
)
def test_a_killed_stage_goes_on_with_all_its_state(settings, number, tmp_path):
    toy = Toy(tmp_path, "train", settings)
    with toy.paused(**IN_EPOCH_4) as running:
        running.signal_group(number)
    assert statuses(tmp_path) == ["KILLED"] and len(curve(tmp_path)) == 3
    assert not (tmp_path / "out").exists()
    assert f"continuing after epoch {toy.last_saved_epoch()} of 5" in toy.run()
    toy.assert_trained_as_if_unbroken()


def test_a_power_cut_in_a_checkpoints_write_costs_only_that_checkpoint(tmp_path):
    toy = Toy(tmp_path, "train", run(5, name="rnc", projection=16))
    with toy.paused(event="os.rename", pattern=r"\.safetensors", count=2) as running:
        wait_for(lambda: curve(tmp_path))
        running.kill_all()
    (draft,) = tmp_path.glob("outputs/test/checkpoints/*/*.partial/*.safetensors")
    draft.write_bytes(draft.read_bytes()[:5000])
    assert statuses(tmp_path) == ["RUNNING"]
    assert "continuing after epoch 1 of 5" in toy.run()
    toy.assert_trained_as_if_unbroken()


def test_a_killed_search_goes_on_within_its_trial(tmp_path):
    settings, search, heads = run(name="rnc"), Search(rates=(0.001, 0.01), epochs=3), heads_run().recipe
    toy = Toy(tmp_path, "search", settings, search=search.model_dump(), heads=heads.model_dump())
    with toy.paused(event="step", pattern=r"rate 0\.01", count=STEPS + 1) as running:
        running.stage.kill()
    output = toy.run()
    assert "continuing after trial 1 of 2" in output and "rate 0.01: continuing after epoch 1 of 3" in output
    with one_thread():
        errors, _ = search_rates(settings, search, heads, toy.store, **QUIET)
    assert list(json.loads((tmp_path / "out").read_text())["trials"].values()) == list(errors.values())
    assert statuses(tmp_path) == ["FINISHED"] and not leftovers(tmp_path)


def test_heads_go_on_after_ctrl_c(tmp_path):
    toy = Toy(tmp_path, "heads", heads_run("l1", "dex"))
    with toy.paused(event="step", pattern="dex", count=10 * STEPS + 1) as running:
        running.signal_group(signal.SIGINT)
        running.finish()
    assert statuses(tmp_path) == ["KILLED"]
    output = toy.run()
    assert "l1 head: continuing after epoch 20 of 20" in output and "dex head: continuing after" in output
    curves = defaultdict(list)

    def note(values, epoch):
        ((key, value),) = values.items()
        curves[key].append((epoch, value))

    with one_thread():
        unbroken, _ = fit_heads(toy.settings, toy.store, curves=note, **QUIET)
    toy.assert_holds(unbroken, curves)


def test_workers_end_with_torchrun_and_go_on_together(tmp_path):
    launcher = {"RNC_LAUNCHER": shlex.join(TORCHRUN)}
    unbroken, toy = (Toy(tmp_path / name, "train", run(5, name="dino"), launcher) for name in "ab")
    unbroken.run()
    with toy.paused(**IN_EPOCH_4) as running:
        running.process.kill()
        running.finish()
    assert toy.run().count("continuing after epoch") == 1
    toy.assert_holds(Model.load(unbroken.folder / "out"), {"loss": curve(unbroken.folder)})
    assert logged(toy.folder, "select value from tags where key = 'workers'") == [("2",)]
