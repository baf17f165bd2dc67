import shutil

import h5py
import pytest
import torch

from rnc.store import Store
from rnc.subset import Selection
from rnc.training.encoder import train_encoder
from rnc.training.frozen import fit_heads
from rnc.training.health import TrainingFailed, check_end
from rnc.training.search import search_rates
from rnc.training.settings import Search
from tests.stores import signal_store
from tests.training.runs import QUIET, error_of, heads_run, no_curves, run


def test_a_baseline_is_kept_at_its_best_epoch_on_validation(store):
    errors = []
    trained = train_encoder(
        run(name="supervised", head="l1"),
        0.05,
        store,
        curves=lambda v, _: errors.append(v["val_error"]),
        **QUIET,
    )
    assert len(errors) == 10
    assert trained.epoch == errors.index(min(errors)) + 1
    assert error_of(trained.model, "l1", Selection().subset(store, "val")) == pytest.approx(min(errors))


def test_rnc_is_logged_between_its_bound_and_the_collapsed_value_with_a_probe(store):
    epochs = []
    trained = train_encoder(run(name="rnc"), 0.1, store, curves=lambda v, _: epochs.append(v), **QUIET)
    assert epochs[-1]["lower_bound"] < epochs[-1]["loss"] < epochs[-1]["collapsed"]
    assert epochs[-1]["val_probe_error"] == trained.val_error < 3
    assert trained.epoch == 10


def test_test_samples_change_no_weight(store, tmp_path):
    shutil.copy(store.path, tmp_path / "other.h5")
    with h5py.File(tmp_path / "other.h5", "r+") as file:
        for index in store.indices("test"):
            file["labels"][index] = 1000
            file["data"][file["offsets"][index] : file["offsets"][index + 1]] = 0
    weights = []
    for source in (store, Store(tmp_path / "other.h5")):
        model = train_encoder(
            run(3, name="supervised", head="dex"), 0.05, source, curves=no_curves, **QUIET
        ).model
        probed, _ = fit_heads(heads_run("or"), source, curves=no_curves, **QUIET | {"start": model})
        weights.append([model.state_dict(), probed.state_dict()])
    torch.testing.assert_close(*weights, rtol=0, atol=0)


def test_divergence_fails_and_names_the_rate(store):
    with pytest.raises(TrainingFailed, match=r"diverged.*below 50"):
        train_encoder(run(name="supervised", head="mse"), 50, store, curves=no_curves, **QUIET)


def test_collapse_fails(tmp_path):
    signal_store(tmp_path / "s.h5", n=60)
    shutil.copy(tmp_path / "s.h5", tmp_path / "blank.h5")
    with h5py.File(tmp_path / "blank.h5", "r+") as file:
        file["data"][:] = 0
    with pytest.raises(TrainingFailed, match="collapsed: every validation sample has the same features"):
        train_encoder(run(2, name="rnc"), 0.1, Store(tmp_path / "blank.h5"), curves=no_curves, **QUIET)


def test_an_rnc_loss_that_never_passes_the_collapsed_value_fails():
    with pytest.raises(TrainingFailed, match=r"ended at 4\.6000, and identical features give 4\.5000"):
        check_end(5, {"loss": 4.6, "collapsed": 4.5}, torch.eye(3), steps=500, rate=1)
    check_end(5, {"loss": 4.6, "collapsed": 4.5, "head": 1}, torch.eye(3), steps=500, rate=1)


def test_the_search_tries_a_regularisers_weights(store):
    errors, _ = search_rates(
        run(name="ranksim", head="l1"),
        Search(rates=[0.01], weights=[0.1, 100], epochs=2),
        None,
        store,
        **QUIET,
    )
    assert errors[0.01, 0.1] != errors[0.01, 100]


def test_the_search_ranks_by_validation_and_drops_rates_that_diverge(store):
    search = Search(rates=[1e-9, 0.001, 50], epochs=4)
    errors, _ = search_rates(run(name="supervised", head="mse"), search, None, store, **QUIET)
    assert [trial.rate for trial in sorted(errors, key=errors.get)] == [0.001, 1e-9]
    with pytest.raises(TrainingFailed, match="No rate"):
        search_rates(run(name="supervised", head="mse"), Search(rates=[50], epochs=4), None, store, **QUIET)


def test_the_search_judges_an_encoder_without_a_head_by_the_head_that_is_reported(store):
    probe = heads_run("l1")
    errors, _ = search_rates(run(name="rnc"), Search(rates=[0.1], epochs=2), probe.recipe, store, **QUIET)
    start = train_encoder(run(2, name="rnc"), 0.1, store, curves=no_curves, **QUIET).model
    _, choices = fit_heads(probe, store, curves=no_curves, **QUIET | {"start": start})
    assert errors == {(0.1, None): choices["l1"].val_error}
