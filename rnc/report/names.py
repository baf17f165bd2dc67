"""How datasets, methods and settings are named and ordered for a reader. Unknown names pass through."""

import re
from collections.abc import Iterable

GENERATED = "generated data"
NO_EVIDENCE = f"Results on {GENERATED} test the pipeline and say nothing about the paper."
ONE_SEED = "With one seed, an interval covers the test set alone and cannot account for seeds."
SCALED_DOWN = "scaled-down run"
L1, RNC = "l1", "rnc(l1)"
L1_PLUS, RNC_PLUS = "l1_plus", "rnc_plus"
MINUS = "\N{MINUS SIGN}"
GAIN = f"RnC(L1) {MINUS} L1"

DATASETS = {
    "agedb": "AgeDB",
    "tuab": "TUAB",
    "mpiifacegaze": "MPIIFaceGaze",
    "skyfinder": "SkyFinder",
    "imdb_wiki": "IMDB-WIKI",
}
HEADS = {
    "l1": "L1",
    "mse": "MSE",
    "huber": "Huber",
    "dex": "DEX",
    "dldl_v2": "DLDL-v2",
    "or": "OR",
    "corn": "CORN",
}
METHODS = HEADS | {
    "simclr(l1)": "SimCLR",
    "dino(l1)": "DINO",
    "supcon(l1)": "SupCon",
    "lds_fds": "LDS+FDS",
    "l2cs": "L2CS-Net",
    "lde": "LDE",
    "ranksim": "RankSim",
    "ordinal_entropy": "Ordinal Entropy",
    "l1_two_views": "L1, two views",
    L1_PLUS: "L1+",
    RNC_PLUS: "RnC+",
    "untrained(l1)": "L1 on an untrained encoder",
    "median": "Training median",
}
SCHEMES = {"probe": "linear probe", "finetune": "fine-tuned"}
ABLATIONS = {
    "default": "Default",
    "positives": "Share of positives",
    "similarity": "Similarity",
    "scheme": "Scheme",
    "tau": "Temperature",
    "batch_size": "Batch size",
    "encoder": "Encoder",
    "augmentation": "Augmentation",
    "projection": "Projection head",
}
_ABLATION_VALUES = {"l1": "negative L1", "finetune": "fine-tuned", "resnet50": "ResNet-50"}


def ordered(names: Iterable[str], known: Iterable[str] = ()) -> list[str]:
    """The distinct `names`: known ones in their order, then the others, with numbers sorted by value."""
    rank = {name: place for place, name in enumerate(known)}

    def key(name: str) -> tuple[int, list[str | float], str]:
        parts = re.split(r"(\d+(?:\.\d+)?)", name)
        return rank.get(name, len(rank)), [float(p) if i % 2 else p for i, p in enumerate(parts)], name

    return sorted(set(names), key=key)


def head_of(method: str) -> str:
    """The X of `rnc(X)` or `two_stage(X)`; any other method is its own head."""
    wrapped = re.fullmatch(r"(?:rnc|two_stage)\((.+)\)", method)
    return wrapped[1] if wrapped else method


def method_name(method: str, setting: str = "default") -> str:
    head = head_of(method)
    name = METHODS.get(head, head)
    if head != method:
        name = f"RnC({name})" if method.startswith("rnc") else f"{name}, two stages"
    return name if setting == "default" else f"{name}, {SCHEMES.get(setting, setting)}"


def ablation_name(setting: str) -> str:
    factor, _, value = setting.partition("=")
    if not value or factor not in ABLATIONS:
        return ABLATIONS.get(setting, setting)
    return f"{ABLATIONS[factor]}: {_ABLATION_VALUES.get(value, value)}"


def direction_name(direction: str) -> str:
    """`imdb_wiki_32k_to_agedb` reads "IMDB-WIKI 32k to AgeDB"."""
    return re.sub("|".join(DATASETS), lambda match: DATASETS[match[0]], direction).replace("_", " ")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
