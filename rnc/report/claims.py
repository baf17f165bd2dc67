"""The paper's claims, each with one contrast that was fixed before any result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rnc.report.names import GAIN, HEADS, L1, MINUS, RNC, direction_name, method_name


class Term(NamedTuple):
    """One difference, as weights of (method, setting). A claim's contrast is the mean of its terms."""

    weights: dict[tuple[str, str], float]
    name: str = ""


# From a dataset's settings in the claim's study, sorted.
Terms = Callable[[Sequence[str]], Sequence[Term]]


@dataclass(frozen=True)
class Claim:
    statement: str
    study: str
    contrast: str
    terms: Terms
    # None is the dataset's error.
    metric: str | None = None
    # The sign of the contrast if the paper is right.
    expected: int = -1


def _against(*rivals: str, setting: str = "default") -> Terms:
    names = {rival: method_name(rival) if len(rivals) > 1 else "" for rival in rivals}
    return lambda _: [Term({(RNC, "default"): 1, (r, setting): -1}, name) for r, name in names.items()]


def _gain(setting: str, name: str) -> Term:
    return Term({(RNC, setting): 1, (L1, setting): -1}, name)


def _gains_in(suffix: str) -> Terms:
    return lambda settings: [
        _gain(s, direction_name(s.removesuffix(suffix))) for s in settings if s.endswith(suffix)
    ]


def _other_heads(_: Sequence[str]) -> list[Term]:
    heads = [head for head in HEADS if head != L1]
    return [Term({(f"rnc({h})", "default"): 1, (h, "default"): -1}, method_name(h)) for h in heads]


def _smallest_size(settings: Sequence[str]) -> list[Term]:
    return [_gain(size, f"training size {size}") for size in settings[:1]]


def _degradation(settings: Sequence[str]) -> list[Term]:
    clean = {(RNC, "clean"): -1.0, (L1, "clean"): 1.0}
    return [Term(_gain(s, "").weights | clean) for s in settings if s.startswith("mean:")]


def _fewest_positives(settings: Sequence[str]) -> list[Term]:
    shares = [s for s in settings if s.startswith("positives=")]
    return [Term({(RNC, "default"): 1, (RNC, s): -1}, s.replace("positives=", "share ")) for s in shares[:1]]


def _other_schemes(_: Sequence[str]) -> list[Term]:
    schemes = {"scheme=finetune": "fine-tuned", "scheme=regulariser": "regulariser"}
    return [Term({(RNC, "default"): 1, (RNC, s): -1}, name) for s, name in schemes.items()]


_PRETRAINED = ("simclr(l1)", "dino(l1)", "supcon(l1)")
CLAIMS = (
    Claim("RnC lowers the error of L1 regression", "heads", f"Error, {GAIN}", _against(L1)),
    Claim(
        "It lowers the error of the other heads, on average",
        "heads",
        f"Error, RnC(X) {MINUS} X, mean over heads",
        _other_heads,
    ),
    Claim(
        "Its frozen features beat SupCon's",
        "methods",
        f"Error, RnC(L1) {MINUS} SupCon with a linear probe, the paper's best probed rival",
        _against("supcon(l1)", setting="probe"),
    ),
    Claim(
        "It beats fine-tuned pre-training, on average",
        "methods",
        f"Error, RnC(L1) {MINUS} the mean of the fine-tuned rivals",
        _against(*_PRETRAINED, setting="finetune"),
    ),
    Claim(
        "It beats methods made for regression, on average",
        "methods",
        f"Error, RnC(L1) {MINUS} the mean of those rivals",
        _against("lds_fds", "l2cs", "lde", "ranksim", "ordinal_entropy"),
    ),
    Claim(
        "Its features follow the labels' order more closely",
        "ordinality",
        f"Spearman's correlation, {GAIN}",
        _against(L1),
        "spearman",
        expected=1,
    ),
    Claim(
        "Corruption harms it less",
        "corruption",
        f"Rise in error over clean inputs, {GAIN}, mean over types and severities",
        _degradation,
    ),
    Claim(
        "It is better with little training data",
        "data_efficiency",
        f"Error, {GAIN}, at the smallest size",
        _smallest_size,
    ),
    Claim("It transfers better, frozen", "transfer", f"Error, {GAIN}, linear probe", _gains_in(":probe")),
    Claim(
        "It transfers better, fine-tuned", "transfer", f"Error, {GAIN}, fine-tuned", _gains_in(":finetune")
    ),
    Claim(
        "It is better on labels that it never saw",
        "zero_shot",
        f"Error on unseen labels, {GAIN}, mean over splits",
        _gains_in(":unseen"),
    ),
    Claim(
        "Its features say less about the camera",
        "spurious",
        f"Camera accuracy beyond what the label gives, {GAIN}",
        _against(L1),
        "camera_excess",
    ),
    Claim(
        "Every sample should serve as a positive",
        "ablation",
        f"Error, all positives {MINUS} the smallest share",
        _fewest_positives,
    ),
    Claim(
        "Negative L2 is a better similarity than cosine",
        "ablation",
        f"Error, default {MINUS} cosine",
        _against(RNC, setting="similarity=cosine"),
    ),
    Claim(
        "A frozen encoder beats the other schemes, on average",
        "ablation",
        f"Error, default {MINUS} the mean of the other schemes",
        _other_schemes,
    ),
    Claim(
        "The gain does not come from training in two stages",
        "controls",
        f"Error, RnC(L1) {MINUS} L1 in two stages",
        _against("two_stage(l1)"),
    ),
)
