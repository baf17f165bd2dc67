import numpy as np
import pytest
import torch

from rnc.model import Model
from rnc.settings import module_names
from rnc.subset import Selection
from rnc.training.encoder import train_encoder
from rnc.training.frozen import fit_heads
from tests.stores import signal_store
from tests.training.runs import QUIET, error_of, heads_run, no_curves, run

HEADS = module_names("rnc.heads")


@pytest.fixture(scope="module", params=[1, 2], ids=["scalar", "vector"])
def fitted(request, tmp_path_factory):
    store = signal_store(tmp_path_factory.mktemp("signals") / "s.h5", n=300, labels=request.param)
    start = train_encoder(run(name="rnc"), 0.1, store, curves=no_curves, **QUIET).model
    return store, start, *fit_heads(heads_run(*HEADS), store, curves=no_curves, **QUIET | {"start": start})


@pytest.mark.parametrize("head", HEADS)
def test_each_head_halves_the_medians_error_and_keeps_what_validation_chose(fitted, head):
    store, _, model, choices = fitted
    train, val, test = (Selection().subset(store, split) for split in ("train", "val", "test"))
    assert error_of(model, head, test) < np.abs(test.labels - np.median(train.labels, 0)).mean() / 2
    assert error_of(model, head, val) == pytest.approx(choices[head].val_error, rel=0.01)


def test_the_encoder_stays_frozen(fitted):
    _, start, model, _ = fitted
    torch.testing.assert_close(model.encoder.state_dict(), start.encoder.state_dict(), rtol=0, atol=0)


def test_other_heads_change_no_bit_of_a_head(fitted):
    store, start, among, _ = fitted
    alone, _ = fit_heads(heads_run("l1", "mse"), store, curves=no_curves, **QUIET | {"start": start})
    for name, head in alone.heads.items():
        torch.testing.assert_close(among.heads[name].state_dict(), head.state_dict(), rtol=0, atol=0)


def test_a_saved_model_predicts_the_same(fitted, tmp_path):
    store, _, model, _ = fitted
    model.save(tmp_path / "model")
    loaded, test = Model.load(tmp_path / "model"), Selection().subset(store, "test")
    assert [error_of(loaded, head, test) for head in HEADS] == [error_of(model, head, test) for head in HEADS]


def test_a_rate_among_others_learns_as_it_does_alone_even_beside_one_that_diverges(store):
    alone, _ = fit_heads(heads_run("mse", rates=[0.001]), store, curves=no_curves, **QUIET)
    among, choices = fit_heads(
        heads_run("l1", "mse", rates=[1e-9, 0.001, 1e4]), store, curves=no_curves, **QUIET
    )
    assert choices["mse"].rate == 0.001
    torch.testing.assert_close(
        among.heads["mse"].state_dict(), alone.heads["mse"].state_dict(), rtol=1e-3, atol=1e-2
    )
