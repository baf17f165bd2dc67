"""The networks that the studies ask for. Each is trained once, however often it is asked for."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from rnc.errors import UserError
from rnc.objectives.settings import ObjectiveSettings
from rnc.plan.params import Params
from rnc.recipes.settings import Request
from rnc.settings import check_name, module_names
from rnc.subset import Selection
from rnc.training.settings import HeadsRun, Run, Search, Task

# Objectives that are trained beside an L1 head. The other ones train without a head.
_REGULARISERS = ("lds_fds", "ranksim", "ordinal_entropy")
# Methods that weigh a regulariser against the head's loss, and their objectives.
_WEIGHTED = {"ranksim": "ranksim", "ordinal_entropy": "ordinal_entropy", "rnc_regulariser": "rnc"}
# Methods that train by the default recipe instead of the profile's, and their objectives.
PLUS = {"rnc_plus": "rnc", "l1_plus": "l1"}


@dataclass(frozen=True)
class Variant:
    """Where a network is trained, and how it departs from the profile. `label` names the changes."""

    dataset: str
    seed: int
    selection: Selection = field(default_factory=Selection)
    label: str = ""
    # By the block of Run that they go into: "task", "views", "objective" or "recipe".
    changes: dict[str, dict[str, Any]] = field(default_factory=dict)

    def name(self, method: str) -> str:
        """The name of `method` in this variant, less the seed."""
        groups = [f"{name}_{'_'.join(members)}" for name, members in self.selection.groups.items()]
        held_out = [f"without_{low:g}_to_{high:g}" for low, high in self.selection.held_out]
        size = [f"train_{self.selection.train_size}"] if self.selection.train_size else []
        parts = filter(None, [method, self.label, *groups, *held_out, *size])
        return re.sub(r"[^A-Za-z0-9_.-]", "_", "-".join(parts))


@dataclass(frozen=True)
class Trained:
    """An encoder to train. Runs that differ only in their seed are one `family`, with one learning rate."""

    dataset: str
    family: str
    run: Run
    # Without one, it is searched.
    rate: float | None
    start: "Trained | None" = None

    @property
    def name(self) -> str:
        return f"{self.family}-seed{self.run.task.seed}"

    def search(self, profile_search: Search) -> Search:
        """The profile's search, less its weights unless this run has one to choose."""
        objective = self.run.objective
        is_open = objective.head and objective.name in _WEIGHTED.values() and objective.weight is None
        return profile_search if is_open else profile_search.model_copy(update={"weights": ()})


@dataclass(frozen=True)
class Probed:
    """Heads to fit on a frozen encoder: that of `start`, or an untrained one."""

    dataset: str
    name: str
    run: HeadsRun
    start: Trained | None


@dataclass(frozen=True)
class Fitted:
    """A whole model to train by the default recipe, which is chosen once the data is there."""

    dataset: str
    name: str
    request: Request


def methods() -> dict[str, dict[str, str]]:
    """The objective of each way to train an encoder, by the name that params.yaml uses."""
    known = {name: {"name": name} for name in module_names("rnc.objectives") if name != "supervised"}
    known |= {name: {"name": name, "head": "l1"} for name in _REGULARISERS}
    # The neighbours head needs finished features: end to end it would only be l1 under another name.
    heads = set(module_names("rnc.heads")) - {"neighbours"}
    known |= {head: {"name": "supervised", "head": head} for head in sorted(heads)}
    return known | {
        "l1_two_views": known["l1"],
        "finetune": known["l1"],
        "rnc_regulariser": {"name": "rnc", "head": "l1"},
    }


class Networks:
    def __init__(self, params: Params) -> None:
        self.params, self.profile, self.methods = params, params.run, methods()
        self.trained: dict[tuple[str, str], Trained] = {}
        self.probed: dict[tuple[str, str], Probed] = {}
        self.fitted: dict[tuple[str, str], Fitted] = {}
        # The definition's too, so that a user can shorten the list and leave the rates.
        setups = [*self.profile.setups.values(), *params.profiles[self.profile.profile].setups.values()]
        listed = (name for setup in setups for name in setup.studies.ablation)
        ablations = [name for name in listed if not name.startswith("scheme=")]
        for key in self.profile.rates:
            check_name(key, [*self.methods, *ablations], f"run.rates.{key}")
            if key in _WEIGHTED and key not in self.profile.weights:
                raise UserError(
                    f"run.rates.{key} turns off the search for its weight. Set run.weights.{key}."
                )
        for method in self.profile.weights:
            check_name(method, _WEIGHTED, f"run.weights.{method}")

    def train(self, method: str, variant: Variant, start: Trained | None = None) -> Trained:
        searched = self.profile.setups[variant.dataset].searched
        rates, weights = ({}, {}) if searched else (self.profile.rates, self.profile.weights)
        objective: dict[str, Any] = {**self.methods[method], "weight": weights.get(method)}
        if objective["name"] == "rnc":
            objective = objective | self.params.loss.model_dump()
        recipe = self.profile.recipe.model_dump() | variant.changes.get("recipe", {})
        run = Run.parse(
            {
                "task": self._task(variant),
                "objective": ObjectiveSettings.parse(objective | variant.changes.get("objective", {})),
                "recipe": recipe,
                "view_count": 2 if method == "l1_two_views" else None,
                "precision": self.profile.precision,
            }
        )
        family = variant.name(method) + (f"-from-{start.dataset}-{start.family}" if start else "")
        rate = rates.get(variant.label, rates.get(method))
        network = Trained(variant.dataset, family, run, rate, start)
        if self.trained.setdefault((network.dataset, network.name), network) != network:
            raise UserError(f"Two different runs would both be named {network.name}.")
        return network

    def probe(self, head: str, variant: Variant, start: Trained | None) -> Probed:
        if start is None:
            family = variant.name("untrained")
        elif (start.dataset, start.run.task.selection) == (variant.dataset, variant.selection):
            family = start.family
        else:
            family = f"{variant.name('probe')}-from-{start.dataset}-{start.family}"
        key = (variant.dataset, f"{family}-seed{variant.seed}-heads")
        heads = {head, *(self.probed[key].run.heads if key in self.probed else ())}
        run = HeadsRun(task=self._task(variant), heads=tuple(sorted(heads)), recipe=self.profile.heads)
        self.probed[key] = Probed(*key, run, start)
        return self.probed[key]

    def finetune(self, variant: Variant, start: Trained) -> Trained:
        """`start` trained on end to end, with an L1 head."""
        return self.train("finetune", replace(variant, label="", changes={}), start)

    def fit(self, method: str, variant: Variant) -> Fitted:
        profile, key = self.profile, (variant.dataset, f"{variant.name(method)}-seed{variant.seed}")
        fixed = {"objective": PLUS[method], "budget": profile.budget, "precision": profile.precision}
        own = {"seed": variant.seed, "selection": variant.selection}
        request = Request.parse(profile.setups[variant.dataset].plus.model_dump() | fixed | own)
        return self.fitted.setdefault(key, Fitted(*key, request))

    def _task(self, variant: Variant) -> Task:
        setup = self.profile.setups[variant.dataset]
        views = setup.views.model_copy(update=variant.changes.get("views", {}))
        task = Task(
            seed=variant.seed,
            encoder=setup.encoder,
            views=views,
            labels=setup.labels,
            selection=variant.selection,
        )
        return task.model_copy(update=variant.changes.get("task", {}))
