import pytest
import torch
import torchvision
from torch import nn

from rnc.encoders.base import Encoder
from rnc.errors import UserError
from rnc.settings import module_names, named_module
from rnc.store import StoreInfo

_LABELS = {"dataset": "toy", "label_names": ("age",), "unit": "years"}
INFOS = {
    "image": StoreInfo(modality="image", **_LABELS),
    "signal": StoreInfo(modality="signal", signal_shape=(21, 2000), **_LABELS),
}
SHAPES = {"image": [(3, 32, 32), (3, 45, 50), (3, 3, 3)], "signal": [(21, 2000), (21, 77), (21, 3)]}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("name", [name for name in module_names("rnc.encoders") if name != "table_mlp"])
def test_any_size_gives_float32_features_and_every_weight_learns(name):
    modality = named_module("rnc.encoders", name).MODALITY
    encoder = Encoder(name, INFOS[modality])
    for shape in SHAPES[modality]:
        features = encoder(torch.randn(2, *shape))
        assert (features.shape, features.dtype) == ((2, encoder.dim), torch.float32)
        features.square().sum().backward()
    assert all(weight.grad.isfinite().all() and weight.grad.any() for weight in encoder.parameters())


@pytest.mark.parametrize(("name", "modality"), [("small_cnn", "image"), ("small_cnn1d", "signal")])
def test_reduced_precision_applies_to_training_only_and_spares_the_pooling(name, modality):
    encoder, inputs = Encoder(name, INFOS[modality]), torch.randn(8, *SHAPES[modality][0])
    exact = encoder(inputs)
    encoder.precision = torch.bfloat16
    reduced = encoder(inputs)
    assert 1e-4 < (reduced - exact).norm() / exact.norm() < 0.03
    assert (reduced != reduced.bfloat16().float()).float().mean() > 0.3

    evaluated = encoder.eval()(inputs)
    encoder.precision = torch.float32
    assert torch.equal(evaluated, encoder(inputs))


# At 64 px the last convolutions run as matrix products.
@pytest.mark.parametrize(("name", "size"), [("resnet18", 64), ("resnet18", 65), ("resnet50", 64)])
def test_resnets_are_torchvisions_without_the_classifier(name, size):
    theirs, ours = torchvision.models.get_model(name).double(), Encoder(name, INFOS["image"]).double()
    theirs.fc = nn.Identity()
    ours.network.load_state_dict(theirs.state_dict())
    inputs, direction = torch.randn(2, 3, size, size).double(), torch.randn(2, ours.dim)

    def features_and_gradients(network):
        features = network(inputs).float()
        return features, torch.autograd.grad(features, list(network.parameters()), direction)

    torch.testing.assert_close(
        features_and_gradients(ours), features_and_gradients(theirs), rtol=1e-4, atol=1e-4
    )


def test_resnet1d_has_24_layers_with_its_head():
    layers = Encoder("resnet1d", INFOS["signal"]).named_modules()
    assert sum(isinstance(layer, nn.Conv1d) and "shortcut" not in name for name, layer in layers) + 1 == 24


@pytest.mark.parametrize(
    ("name", "modality", "message"),
    [
        ("small_cnn", "signal", "takes images, but toy holds signals"),
        ("resnet1d", "image", "takes signals, but toy holds images"),
        ("resnet_18", "image", "Did you mean 'resnet18'"),
    ],
)
def test_an_unsuitable_name_is_refused(name, modality, message):
    with pytest.raises(UserError, match=message):
        Encoder(name, INFOS[modality])


def test_tiny_inputs_get_the_float32_gradient_at_any_precision():
    info = StoreInfo(dataset="toy", modality="image", label_names=("a",), unit="")
    encoder, inputs, gradients = Encoder("small_cnn", info), torch.randn(16, 3, 14, 14), []
    for encoder.precision in (torch.float32, torch.bfloat16):
        gradients.append(torch.autograd.grad(encoder(inputs).square().sum(), list(encoder.parameters())))
    torch.testing.assert_close(*gradients)
