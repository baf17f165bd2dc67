"""A plan as stages: the job of each, and where its files lie."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from rnc.datasets.settings import DatasetSettings, package
from rnc.download.addresses import is_address
from rnc.download.side_files import side_files
from rnc.encoders.settings import module_path
from rnc.plan.networks import Fitted, Probed, Trained
from rnc.plan.params import Params
from rnc.plan.protocol import notes, paper_protocol
from rnc.plan.studies import Plan
from rnc.recipes.settings import NAMED_MODULES

# The `foreach` groups of dvc.yaml.
GROUPS = (
    *("generate", "survey", "download", "download_private", "prepare", "prepare_private", "search"),
    *("pretrain", "baselines", "finetune", "heads", "evaluate", "evaluate_private", "report"),
)
_EVALUATIONS = {"corruption": "corruption", "ordinality": "geometry", "spurious": "geometry"}


@dataclass(frozen=True)
class Stage:
    group: str
    # The module in stages/ that runs it.
    module: str
    subject: tuple[str, ...]
    settings: dict[str, Any]
    paths: dict[str, str]
    # The modules that it imports by name, which reading the source does not show.
    named: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Layout:
    params: Params
    plan: Plan

    @property
    def profile(self) -> str:
        return self.params.run.profile

    @property
    def generated(self) -> bool:
        return self.params.run.generated_samples is not None

    def stages(self) -> Iterator[Stage]:
        used = {network.dataset for network in self.plan.trained}
        for dataset, entries in self.plan.entries.items():
            if entries or dataset in used:
                yield from self._data(dataset)
        searched = set()
        for network in self.plan.trained:
            if network.rate is None and (network.dataset, network.family) not in searched:
                searched.add((network.dataset, network.family))
                yield self._search(network)
            yield self._train(network)
        yield from map(self._heads, self.plan.probed)
        yield from map(self._recipe, self.plan.fitted)
        evaluations = [stage for dataset in self.plan.entries for stage in self._evaluate(dataset)]
        yield from evaluations
        yield self._report([stage.paths["out"] for stage in evaluations])

    def store(self, dataset: str) -> str:
        return f"data/{self.profile}/{dataset}/store.h5"

    def _data(self, dataset: str) -> Iterator[Stage]:
        folder, subject, code = f"data/{self.profile}/{dataset}", (dataset,), package(dataset)
        settings = self.params.dataset_settings(dataset)
        source = f"{folder}/{'miniature' if self.generated else 'survey.json'}"
        if self.generated:
            settings = type(settings)(
                **settings.model_dump(exclude={"source", *_side_keys(settings)}), source=source
            )

        def job(**keys: Any) -> dict[str, Any]:
            options = settings.model_dump(mode="json", **keys)
            return {"dataset": dataset, "generated": self.generated, "options": options}

        fetching = job(include={"source", *_side_keys(settings), *settings.selects_files})
        if self.generated:
            size = {"dataset": dataset, "size": self.params.run.generated_samples}
            yield Stage("generate", "generate", subject, size, {"out": source}, [f"{code}.miniature"])
        else:
            yield Stage("survey", "survey", subject, fetching, {"out": source}, [f"{code}.settings"])
        manifest, named = f"{folder}/download.json", [f"{code}.settings"]
        if is_address(settings.source):
            named.append(f"{code}.download")
        paths = {"source": source, "out": manifest}
        yield Stage(self._group("download", dataset), "download", subject, fetching, paths, named)
        card = f"results/{self.profile}/cards/{dataset}"
        paths = {"source": source, "manifest": manifest, "out": self.store(dataset), "card": card}
        named = [*named, f"{code}.reader"]
        yield Stage(self._group("prepare", dataset), "prepare", subject, job(exclude={"push"}), paths, named)

    def _group(self, name: str, dataset: str) -> str:
        return name if self.generated or self.params.dataset_settings(dataset).push else f"{name}_private"

    def _search(self, network: Trained) -> Stage:
        settings = self._run(network) | {
            "search": network.search(self.params.run.search).model_dump(mode="json")
        }
        paths = self._inputs(network) | {"out": self._rate(network)}
        named = _named(network)
        if not network.run.objective.head:
            settings["heads"] = self.params.run.heads.model_dump(mode="json")
            named.append("rnc.heads.l1")
        return Stage("search", "search", (network.dataset, network.family), settings, paths, named)

    def _train(self, network: Trained) -> Stage:
        group = "finetune" if network.start else "baselines" if network.run.objective.head else "pretrain"
        paths = self._inputs(network) | {"out": self._model(network)}
        if network.rate is None:
            paths["rate"] = self._rate(network)
        settings = self._run(network) | {"rate": network.rate}
        return Stage(group, "train", (network.dataset, network.name), settings, paths, _named(network))

    def _heads(self, network: Probed) -> Stage:
        paths = self._inputs(network) | {"out": self._model(network)}
        return Stage(
            "heads", "heads", (network.dataset, network.name), self._run(network), paths, _named(network)
        )

    def _recipe(self, network: Fitted) -> Stage:
        settings = {"generated": self.generated, "request": network.request.model_dump(mode="json")}
        paths = {"store": self.store(network.dataset), "out": self._model(network)}
        return Stage("baselines", "recipe", (network.dataset, network.name), settings, paths, _named(network))

    def _evaluate(self, dataset: str) -> Iterator[Stage]:
        planned: list[Trained | Probed | Fitted] = [*self.plan.trained, *self.plan.probed, *self.plan.fitted]
        networks = {network.name: network for network in planned if network.dataset == dataset}
        for kind in ("scores", "corruption", "geometry"):
            entries = [e for e in self.plan.entries[dataset] if _EVALUATIONS.get(e.study, "scores") == kind]
            if not entries:
                continue
            settings = {
                "kind": kind,
                "generated": self.generated,
                "options": {"max_samples": self.params.run.corruption_samples}
                if kind == "corruption"
                else {},
                "entries": [entry.model_dump(mode="json", exclude_defaults=True) for entry in entries],
            }
            paths = {
                "store": self.store(dataset),
                "models": f"outputs/{self.profile}/models/{dataset}",
                "out": f"outputs/{self.profile}/findings/{dataset}-{kind}.h5",
            }
            named = [name for entry in entries if entry.model for name in _named(networks[entry.model])]
            yield Stage(
                self._group("evaluate", dataset),
                "evaluate",
                (dataset, kind),
                settings,
                paths,
                [f"rnc.evaluation.{kind}", *named],
            )

    def _report(self, findings: list[str]) -> Stage:
        run = self.params.run
        summary = run.model_dump(mode="json", exclude={"setups", "copied_from"})
        settings = {
            "generated": self.generated,
            "findings": findings,
            "context": {
                "profile": run.profile,
                "paper_protocol": paper_protocol(self.params),
                "notes": notes(self.params),
            },
            "summary": summary | {"loss": self.params.loss.model_dump()},
        }
        paths = {"findings": f"outputs/{self.profile}/findings", "out": f"results/{self.profile}"}
        return Stage("report", "report", (), settings, paths, ["rnc.report.*"])

    def _run(self, network: Trained | Probed) -> dict[str, Any]:
        return {"generated": self.generated, "run": network.run.model_dump(mode="json")}

    def _inputs(self, network: Trained | Probed) -> dict[str, str]:
        start = {"start": self._model(network.start)} if network.start else {}
        return {"store": self.store(network.dataset)} | start

    def _model(self, network: Trained | Probed | Fitted) -> str:
        return f"outputs/{self.profile}/models/{network.dataset}/{network.name}"

    def _rate(self, network: Trained) -> str:
        return f"outputs/{self.profile}/rates/{network.dataset}/{network.family}.json"


def _side_keys(settings: DatasetSettings) -> list[str]:
    return list(side_files(type(settings).model_construct()))


def _named(network: Trained | Probed | Fitted) -> list[str]:
    if isinstance(network, Fitted):
        return list(NAMED_MODULES)
    named = ["rnc.augment.*", module_path(network.run.task.encoder)]
    if isinstance(network, Probed):
        return named + [f"rnc.heads.{head}" for head in network.run.heads]
    objective = network.run.objective
    return [
        *named,
        f"rnc.objectives.{objective.name}",
        *([f"rnc.heads.{objective.head}"] if objective.head else []),
    ]
