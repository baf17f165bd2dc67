"""A trained model: an encoder, its heads and their preprocessing, in one self-contained folder."""

import json
import sys
from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from rnc.augment.settings import ViewSettings
from rnc.batches import evaluation_batches
from rnc.conformal import Calibration
from rnc.distributed.workers import ALONE, Workers
from rnc.encoders.base import Encoder
from rnc.errors import UserError
from rnc.files import whole
from rnc.heads.base import Head, build_head
from rnc.heads.space import LabelSpace
from rnc.settings import Settings
from rnc.store import StoreInfo
from rnc.subset import Subset

FORMAT_VERSION = 2
DESCRIPTION, WEIGHTS, MLFLOW_FLAVOUR = FILES = ("model.json", "weights.safetensors", "MLmodel")
# Written without MLflow, whose own has a time and an id that would make two runs' folders differ.
_FLAVOUR = f"""flavors:
  python_function:
    loader_module: rnc.pyfunc
    python_version: "{sys.version_info.major}.{sys.version_info.minor}"
"""


class ModelSpec(Settings):
    info: StoreInfo
    encoder: str
    views: ViewSettings
    labels: LabelSpace


class Model(nn.Module):
    """Any number of named heads share the encoder; a pretrained model has none."""

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__()
        self.spec = spec
        self.encoder = Encoder(spec.encoder, spec.info)
        self.heads = nn.ModuleDict()
        # The one that validation preferred, where several were compared.
        self.best_head: str | None = None
        self.calibrations: dict[str, Calibration] = {}

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def add_head(self, name: str) -> Head:
        self.heads[name] = head = build_head(name, self.encoder.dim, self.spec.labels).to(self.device)
        return head

    @torch.no_grad()
    def encode(self, inputs: Tensor) -> Tensor:
        """Features [batch, dim] of preprocessed inputs. Puts the model in evaluation mode."""
        self.eval()
        return self.encoder(inputs.to(self.device))

    def features(self, subset: Subset, workers: Workers = ALONE) -> Tensor:
        """Features [samples, dim] of each sample's evaluation view, of which each worker encodes a share."""
        if 1 < workers.count <= len(subset):
            own = Subset(subset.store, subset.indices[workers.share(len(subset))])
            return workers.join(self.features(own), len(subset))
        return torch.cat([self.encode(x) for x in evaluation_batches(subset, self.spec.views, self.device)])

    @torch.no_grad()
    def predict(self, features: Tensor, head: str) -> np.ndarray:
        """Labels [samples, k] in their own unit."""
        module = self.heads[head]
        assert isinstance(module, Head)
        return module.predict(module(features)).cpu().double().numpy()

    def save(self, folder: Path) -> None:
        description = {
            "format_version": FORMAT_VERSION,
            "heads": list(self.heads),
            "best_head": self.best_head,
            "calibrations": {head: found.model_dump() for head, found in self.calibrations.items()},
            "spec": self.spec.model_dump(mode="json"),
        }
        weights = {name: value.cpu().contiguous() for name, value in self.state_dict().items()}
        with whole(folder) as draft:
            draft.mkdir()
            (draft / DESCRIPTION).write_text(json.dumps(description, indent=1) + "\n", encoding="utf-8")
            (draft / MLFLOW_FLAVOUR).write_text(_FLAVOUR, encoding="utf-8")
            # The library's own writer makes a file that no other user can read.
            (draft / WEIGHTS).write_bytes(save(weights))

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Open a saved model, on the CPU. No code is unpickled, and nothing is downloaded."""
        try:
            description = json.loads(Path(folder, DESCRIPTION).read_bytes())
            if (version := description["format_version"]) > FORMAT_VERSION:
                raise UserError(f"{folder} has model format {version}. Upgrade rank-n-contrast to open it.")
            spec, heads = ModelSpec.model_validate(description["spec"]), list(description["heads"])
            calibrations = {
                head: Calibration.model_validate(found)
                for head, found in description.get("calibrations", {}).items()
            }
            weights = load_file(Path(folder, WEIGHTS))
        except KeyError as error:
            raise UserError(f"{folder} is not a readable model: {DESCRIPTION} lacks {error}.") from error
        except (OSError, ValueError, TypeError, SafetensorError) as error:
            raise UserError(f"{folder} is not a readable model: {error}") from error
        # A new network draws random weights, which must not advance the caller's generator.
        with torch.random.fork_rng(devices=[]):
            model = cls(spec)
            for name in heads:
                model.add_head(name)
        model.best_head, model.calibrations = description.get("best_head"), calibrations
        try:
            model.load_state_dict(weights)
        except RuntimeError as error:
            raise UserError(
                f"The weights in {folder} do not fit the network that it describes: {error}"
            ) from None
        return model.eval()
