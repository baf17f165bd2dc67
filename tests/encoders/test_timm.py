import pytest
import timm
import torch
from huggingface_hub import constants
from safetensors.torch import save_file

from rnc.errors import UserError
from rnc.model import Model
from rnc.recipes.base import choose
from rnc.training.start import starting_model
from tests.stores import image_store

pytestmark = pytest.mark.slow


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """An empty cache of the hub, which is not reached. The function puts one of timm's tiny models in it."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)

    def add(name):
        model, commit = timm.create_model(name), "0" * 40
        folder = tmp_path / "hub" / f"models--{model.pretrained_cfg['hf_hub_id'].replace('/', '--')}"
        (folder / "snapshots" / commit).mkdir(parents=True)
        (folder / "refs").mkdir()
        (folder / "refs/main").write_text(commit)
        save_file(model.state_dict(), folder / "snapshots" / commit / "model.safetensors")
        return model.eval()

    return add


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return image_store(tmp_path_factory.mktemp("images") / "s.h5", n=10)


def started(store, **wishes):
    task = choose(store, **wishes).run.task
    return starting_model(task, task.selection.subset(store, "train"), None, torch.device("cpu"))


@pytest.mark.parametrize("name", ["test_resnet", "test_efficientnet", "test_vit"])
def test_features_are_timms_own_and_a_saved_model_needs_no_hub(name, store, publish, tmp_path, monkeypatch):
    theirs = publish(name)
    started(store, encoder=name).save(tmp_path / "model")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "empty"))
    ours, config = Model.load(tmp_path / "model"), theirs.pretrained_cfg
    pixels = torch.rand(2, *config["input_size"])
    mean, deviation = (torch.tensor(config[key]).view(3, 1, 1) for key in ("mean", "std"))
    expected = theirs.forward_head(theirs.forward_features((pixels - mean) / deviation), pre_logits=True)
    torch.testing.assert_close(ours.encode(2 * pixels - 1), expected)
    assert ours.encode(torch.rand(2, 3, 40, 40)).shape == (2, ours.encoder.dim)


def test_weights_that_cannot_be_fetched_are_never_replaced_by_random_ones(store, publish):
    with pytest.raises(UserError, match=r"(?s)test_resnet could not be fetched.*fine_cnn"):
        started(store, encoder="test_resnet")


def test_a_transformer_is_tuned_more_gently_than_a_resnet(store):
    assert choose(store, encoder="test_vit").rate < choose(store, encoder="test_resnet").rate


def test_the_default_fetches_nothing(store, publish):
    assert started(store).spec.encoder == "fine_cnn"
    assert started(store, budget="gpu").spec.encoder == "resnet18"


@pytest.mark.parametrize(
    ("wishes", "message"),
    [
        ({"encoder": "resnet_18"}, "Did you mean 'resnet18'"),
        ({"encoder": "hf-hub:someone/model"}, "is not known"),
        ({"encoder": "resnet18", "size": 100_000}, "at most 1024 px"),
        ({"encoder": "inception_v3", "size": 32}, "does not take images of 32 px"),
    ],
)
def test_a_wish_that_cannot_be_met_is_refused_before_any_download(wishes, message, store, publish):
    with pytest.raises(UserError, match=message):
        choose(store, **wishes)
