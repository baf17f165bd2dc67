"""What is to be measured: each entry is one method's place in one study."""

from typing import Literal

from rnc.settings import Settings
from rnc.subset import Selection

Study = Literal[
    "heads",
    "methods",
    "ordinality",
    "corruption",
    "data_efficiency",
    "transfer",
    "zero_shot",
    "spurious",
    "ablation",
    "controls",
]


class Entry(Settings):
    study: Study
    method: str
    setting: str = "default"
    seed: int
    # The model's folder, relative to the dataset's models. Without one, the training median predicts.
    model: str | None
    # None is the one that validation picked.
    head: str | None = "l1"
    # The model's own selection, which also gives its test samples.
    selection: Selection = Selection()
