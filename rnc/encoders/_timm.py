"""Any of timm's pretrained image models, up to its pooled features."""

from typing import Any

import huggingface_hub.constants
import timm
import torch
from timm.models import PretrainedCfg
from torch import Tensor, nn
from torch.utils._pytree import tree_map_only

from rnc.errors import UserError
from rnc.settings import check_name
from rnc.subset import Subset

MODALITY = "image"


def configuration(name: str, where: str = "encoder") -> PretrainedCfg:
    """Of `model` or `model.tag`. Other sources that timm knows, such as hubs, are refused."""
    check_name(name, timm.list_pretrained() if "." in name else timm.list_models(pretrained=False), where)
    if not (found := timm.get_pretrained_cfg(name)) or not found.has_weights:
        raise UserError(f"{where}: timm has no pretrained weights for {name!r}. Choose another model.")
    return found


def tried_network(name: str, size: int) -> nn.Module:
    """The model with random weights. Raises UserError unless it exists and runs on images of this side."""
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        network = TimmNetwork(name).eval()
        try:
            network(torch.zeros(1, 3, size, size))
        except (AssertionError, RuntimeError) as error:
            usual = configuration(name).input_size[-1]
            raise UserError(
                f"{name} does not take images of {size} px ({error}). Set the size to {usual}."
            ) from None
    return network


class TimmNetwork(nn.Module):
    """Building it uses no network. It takes inputs in -1..1 of any size, and adapts them to its weights."""

    gain: Tensor
    shift: Tensor

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name, config = name, configuration(name)
        self.model: Any = timm.create_model(name, num_classes=0)
        self.dim = self.model.head_hidden_size
        mean, deviation = (torch.tensor(values).view(-1, 1, 1) for values in (config.mean, config.std))
        self.register_buffer("gain", 0.5 / deviation)
        self.register_buffer("shift", (0.5 - mean) / deviation)
        self.fixed_size = config.input_size[1:] if config.fixed_input_size else None

    def prepare(self, train: Subset) -> None:
        huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True
        try:
            pretrained = timm.create_model(self.name, pretrained=True, num_classes=0)
        # The hub's client passes on the errors of whichever HTTP library it uses.
        except Exception as error:
            raise UserError(
                f"The pretrained weights of {self.name} could not be fetched from the Hugging Face Hub: "
                f"{error}\nConnect to it once, after which they are cached under HF_HOME, or choose the "
                "encoder fine_cnn, which starts from random weights."
            ) from error
        self.model.load_state_dict(pretrained.state_dict())

    def forward(self, inputs: Tensor) -> Tensor:
        if self.fixed_size and inputs.shape[2:] != self.fixed_size:
            inputs = nn.functional.interpolate(inputs, self.fixed_size, mode="bilinear", antialias=True)
        maps = self.model.forward_features(inputs * self.gain + self.shift)
        # Pooled in float32, as every encoder is.
        with torch.autocast(inputs.device.type, enabled=False):
            return self.model.forward_head(tree_map_only(Tensor, Tensor.float, maps))
