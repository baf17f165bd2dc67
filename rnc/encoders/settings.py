"""How encoders are named: by a module of this package, or as `timm/NAME` for timm's pretrained model."""

import importlib
from types import ModuleType

from rnc.settings import check_name, module_names, named_module

TIMM = "timm/"


def module_path(name: str) -> str:
    """The module that builds the encoder."""
    return f"rnc.encoders.{'_timm' if name.startswith(TIMM) else name}"


def encoder_module(name: str) -> ModuleType:
    is_timm = name.startswith(TIMM)
    return importlib.import_module(module_path(name)) if is_timm else named_module("rnc.encoders", name)


def check_encoder(name: str, where: str) -> None:
    """Raise a UserError for an unknown name. timm's are checked when they are built, as that needs torch."""
    if not name.startswith(TIMM):
        check_name(name, module_names("rnc.encoders"), where)
