"""Training that is interrupted between epochs, within one process. tests/faults/ kills real ones."""

import pytest
import torch

from rnc.checkpoints.checkpoint import Checkpoint
from rnc.model import Model
from rnc.settings import module_names
from rnc.training import search as searching
from rnc.training.encoder import train_encoder
from rnc.training.frozen import fit_heads
from rnc.training.settings import Search
from tests.stores import signal_store
from tests.training.runs import QUIET, heads_run, no_curves, run

WITH_HEAD = ("supervised", "lds_fds", "ranksim", "ordinal_entropy")


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return signal_store(tmp_path_factory.mktemp("signals") / "s.h5", n=110)


@pytest.fixture(autouse=True)
def save_every_epoch(monkeypatch):
    monkeypatch.setattr(Checkpoint, "due", lambda self: True)


def train(settings, store, folder=None, *, stop_in=None, rate=0.02, **changes):
    """The result, and the points that were logged."""
    points = []

    def curves(values, epoch):
        if epoch == stop_in:
            raise KeyboardInterrupt
        points.append((epoch, dict(values)))

    return train_encoder(settings, rate, store, curves=curves, checkpoints=folder, **QUIET | changes), points


def interrupt(settings, store, folder, stop_in):
    with pytest.raises(KeyboardInterrupt):
        train(settings, store, folder, stop_in=stop_in)


def assert_same(one, other):
    (first, first_points), (second, second_points) = one, other
    assert (first.epoch, first.val_error, first_points) == (second.epoch, second.val_error, second_points)
    torch.testing.assert_close(first.model.state_dict(), second.model.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize("name", module_names("rnc.objectives"))
def test_every_objective_ends_as_if_unbroken(name, store, tmp_path, capsys):
    settings = run(4, name=name, head="l1" if name in WITH_HEAD else None)
    unbroken = train(settings, store)
    interrupt(settings, store, tmp_path, stop_in=3)
    assert_same(train(settings, store, tmp_path), unbroken)
    assert "continuing after epoch 2 of 4" in capsys.readouterr().err
    assert_same(train(settings, store, tmp_path), unbroken)
    assert "continuing after epoch 4 of 4" in capsys.readouterr().err


def test_heads_end_as_if_unbroken(store, tmp_path, capsys):
    settings = heads_run("l1", "corn")

    def stop(values, epoch):
        if "corn/val_error" in values and epoch == 19:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit_heads(settings, store, curves=stop, checkpoints=tmp_path, **QUIET)
    model, choices = fit_heads(settings, store, curves=no_curves, checkpoints=tmp_path, **QUIET)
    assert "corn head: continuing after epoch 18 of 20" in capsys.readouterr().err
    unbroken, its_choices = fit_heads(settings, store, curves=no_curves, **QUIET)
    assert choices == its_choices
    torch.testing.assert_close(model.state_dict(), unbroken.state_dict(), rtol=0, atol=0)


def test_the_best_epoch_from_before_the_interruption_is_kept(store, tmp_path):
    settings = run(6, name="supervised", head="l1")
    settings = settings.model_copy(update={"recipe": settings.recipe.model_copy(update={"final_share": 1})})
    unbroken = train(settings, store, rate=1)
    assert unbroken[0].epoch < 6
    with pytest.raises(KeyboardInterrupt):
        train(settings, store, tmp_path, stop_in=6, rate=1)
    assert_same(train(settings, store, tmp_path, rate=1), unbroken)


@pytest.mark.parametrize("change", ["settings", "rate", "data", "start", "threads"])
def test_a_checkpoint_of_another_run_is_not_used(change, store, tmp_path, capsys, monkeypatch):
    settings = run(2, name="rnc")
    first, _ = train(settings, store, tmp_path)
    arguments = {"settings": settings, "store": store, "folder": tmp_path}
    if change == "threads":
        monkeypatch.setattr(torch, "get_num_threads", lambda count=torch.get_num_threads(): count + 1)  # noqa: B008
    arguments |= {
        "settings": {"settings": run(2, name="rnc", tau=1.0)},
        "rate": {"rate": 0.01},
        "data": {"store": signal_store(tmp_path / "other.h5", n=110, seed=1)},
        "start": {"start": Model(first.model.spec)},
    }.get(change, {})
    train(**arguments)
    assert "continuing" not in capsys.readouterr().err


@pytest.mark.parametrize(("damaged", "continued"), [(1, "continuing after epoch 2"), (2, "")])
def test_damaged_checkpoints_are_named_and_passed_over(damaged, continued, store, tmp_path, capsys):
    settings = run(4, name="rnc")
    interrupt(settings, store, tmp_path, stop_in=4)
    spare, newest = sorted(tmp_path.iterdir())
    content = bytearray(newest.read_bytes())
    content[len(content) // 2] ^= 1
    newest.write_bytes(content)
    if damaged == 2:
        spare.write_bytes(spare.read_bytes()[:-100])
    assert_same(train(settings, store, tmp_path), train(settings, store))
    message = capsys.readouterr().err
    assert f"{newest} is damaged" in message and message.count("is damaged") == damaged
    assert continued in message if continued else "continuing" not in message


def test_a_search_keeps_its_finished_trials_and_goes_on_within_one(store, tmp_path, monkeypatch, capsys):
    arguments = (run(name="supervised", head="mse"), Search(rates=[1e9, 0.001, 0.002], epochs=3), None, store)
    unbroken, rates = searching.search_rates(*arguments, **QUIET), []

    def stop_once(values, epoch):
        if len(rates) == 3 and epoch == 3:
            raise KeyboardInterrupt

    def watched(settings, rate, store, **options):
        rates.append(rate)
        return train_encoder(settings, rate, store, **options | {"curves": stop_once})

    monkeypatch.setattr(searching, "train_encoder", watched)
    with pytest.raises(KeyboardInterrupt):
        searching.search_rates(*arguments, checkpoints=tmp_path, **QUIET)
    assert searching.search_rates(*arguments, checkpoints=tmp_path, **QUIET) == unbroken
    assert rates == [1e9, 0.001, 0.002, 0.002] and len(unbroken[1]) == 1
    assert "rate 0.002: continuing after epoch 2 of 3" in capsys.readouterr().err
    assert not [path for path in tmp_path.iterdir() if path.is_dir()]
