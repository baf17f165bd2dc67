"""What each study measures. A study is ordinary runs with other settings, never another way to train."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from rnc.encoders.settings import check_encoder
from rnc.errors import UserError
from rnc.evaluation.entries import Entry
from rnc.plan.networks import PLUS, Fitted, Networks, Probed, Trained, Variant
from rnc.plan.params import Params, Studies, Transfer
from rnc.settings import check_name, module_names
from rnc.subset import Selection

_ABLATED_BLOCKS = {
    "tau": "objective",
    "similarity": "objective",
    "positives": "objective",
    "projection": "objective",
    "batch_size": "recipe",
    "encoder": "task",
}


@dataclass(frozen=True)
class Plan:
    trained: list[Trained]
    probed: list[Probed]
    fitted: list[Fitted]
    # By dataset.
    entries: dict[str, list[Entry]]


@dataclass(frozen=True)
class _Row:
    method: str
    network: Trained | Probed | Fitted | None
    head: str | None = "l1"
    setting: str = "default"


def make_plan(params: Params) -> Plan:
    """Every network and measurement of the active profile. Raises UserError for a wrong setting."""
    params.check_names()
    profile, networks = params.run, Networks(params)
    entries: dict[str, list[Entry]] = {dataset: [] for dataset in profile.datasets}
    for dataset in profile.datasets:
        for study in (name for name in Studies.model_fields if name in profile.studies):
            if not (content := getattr(profile.setups[dataset].studies, study)):
                continue
            for seed in profile.seeds[:1] if study in profile.first_seed_only else profile.seeds:
                expand = getattr(_Expansion(networks, Variant(dataset, seed)), study)
                try:
                    entries[dataset] += [_entry(study, seed, row) for row in expand(content)]
                except UserError as error:
                    raise UserError(f"run.setups.{dataset}.studies.{study}: {error}") from None
    if not any(entries.values()):
        raise UserError("run.studies: none of these studies applies to run.datasets.")
    distinct = {
        name: list({entry.model_dump_json(): entry for entry in rows}.values())
        for name, rows in entries.items()
    }
    trained, probed, fitted = networks.trained, networks.probed, networks.fitted
    return Plan([*trained.values()], [*probed.values()], [*fitted.values()], distinct)


def _entry(study: Any, seed: int, row: _Row) -> Entry:
    network = row.network
    task = network.request if isinstance(network, Fitted) else network and network.run.task
    return Entry(
        study=study,
        method=row.method,
        setting=row.setting,
        seed=seed,
        model=network.name if network else None,
        head=row.head,
        selection=task.selection if task else Selection(),
    )


@dataclass(frozen=True)
class _Expansion:
    """One method per study: from its content in params.yaml to its rows, for one dataset and seed."""

    networks: Networks
    base: Variant

    def heads(self, heads: tuple[str, ...]) -> Iterator[_Row]:
        for head in heads:
            check_name(head, module_names("rnc.heads"), "head")
            if head in self.networks.methods:
                yield self._row(head)
            yield self._row(f"rnc({head})")

    def methods(self, methods: tuple[str, ...]) -> Iterator[_Row]:
        yield from self._pair(self.base)
        for method in methods:
            check_name(method, {*self.networks.methods, *PLUS} - {"finetune"}, "method")
            if method in PLUS or "head" in self.networks.methods[method]:
                yield self._row(method)
            else:
                start = self.networks.train(method, self.base)
                yield from self._probed_and_finetuned(f"{method}(l1)", self.base, start, "")

    def controls(self, methods: tuple[str, ...]) -> Iterator[_Row]:
        yield from self._pair(self.base)
        yield from self._listed(methods)

    def data_efficiency(self, sizes: tuple[int, ...]) -> Iterator[_Row]:
        for size in sizes:
            yield from self._pair(replace(self.base, selection=Selection(train_size=size)), str(size))

    def zero_shot(self, selections: dict[str, Selection]) -> Iterator[_Row]:
        for name, selection in selections.items():
            if not selection.held_out or any(low > high for low, high in selection.held_out):
                raise UserError(f"{name}: give held_out ranges, each as [lowest, highest].")
            yield from self._pair(replace(self.base, selection=selection), name)

    def transfer(self, directions: dict[str, Transfer]) -> Iterator[_Row]:
        profile = self.networks.profile
        for name, direction in directions.items():
            check_name(direction.source, profile.setups, f"{name}.source")
            if direction.source not in profile.datasets:
                continue
            if profile.setups[direction.source].encoder != profile.setups[self.base.dataset].encoder:
                raise UserError(f"{name}: both datasets must have the same encoder.")
            source = Variant(direction.source, self.base.seed, direction.source_selection)
            target = replace(self.base, selection=direction.selection)
            for method, pretraining in (("l1", "l1"), ("rnc(l1)", "rnc")):
                start = self.networks.train(pretraining, source)
                yield from self._probed_and_finetuned(method, target, start, f"{name}:")

    def ablation(self, settings: tuple[str, ...]) -> Iterator[_Row]:
        yield self._row("rnc(l1)")
        for setting in settings:
            yield _Row("rnc(l1)", self._ablated(setting), setting=setting)

    def _listed(self, methods: tuple[str, ...]) -> Iterator[_Row]:
        return map(self._row, methods)

    ordinality = corruption = spurious = _listed

    def _row(self, method: str, variant: Variant | None = None, setting: str = "default") -> _Row:
        """`median`, an end-to-end method, or `encoder(head)` for a head on a frozen encoder."""
        networks, variant = self.networks, variant or self.base
        if method == "median":
            return _Row(method, None)
        if method in PLUS:
            return _Row(method, networks.fit(method, variant), None, setting)
        if not (match := re.fullmatch(r"(\w+)\((\w+)\)", method)):
            headed = [name for name, objective in networks.methods.items() if "head" in objective]
            check_name(method, {*headed, *PLUS, "median", "rnc(l1)"} - {"finetune"}, "method")
            return _Row(method, networks.train(method, variant), networks.methods[method]["head"], setting)
        encoder, head = match.groups()
        check_name(encoder, {*networks.methods, "untrained", "two_stage"} - {"finetune"}, method)
        check_name(head, module_names("rnc.heads"), method)
        pretraining = head if encoder == "two_stage" else encoder
        if encoder == "two_stage":
            check_name(head, networks.methods, method)
        start = None if encoder == "untrained" else networks.train(pretraining, variant)
        return _Row(method, networks.probe(head, variant, start), head, setting)

    def _pair(self, variant: Variant, setting: str = "default") -> list[_Row]:
        return [self._row(method, variant, setting) for method in ("l1", "rnc(l1)")]

    def _probed_and_finetuned(self, method: str, variant: Variant, start: Trained, prefix: str) -> list[_Row]:
        return [
            _Row(method, self.networks.probe("l1", variant, start), setting=f"{prefix}probe"),
            _Row(method, self.networks.finetune(variant, start), setting=f"{prefix}finetune"),
        ]

    def _ablated(self, setting: str) -> Trained | Probed | Fitted | None:
        key, _, value = setting.partition("=")
        check_name(key, [*_ABLATED_BLOCKS, "scheme", "augmentation"], setting)
        if key == "scheme":
            check_name(value, ["finetune", "regulariser"], setting)
            if value == "regulariser":
                return self.networks.train("rnc_regulariser", self.base)
            return self.networks.finetune(self.base, self.networks.train("rnc", self.base))
        if key == "encoder":
            check_encoder(value, setting)
        changes: dict[str, dict[str, Any]] = {_ABLATED_BLOCKS.get(key, ""): {key: value}}
        if key == "augmentation":
            check_name(value, ["none"], setting)
            changes = {"views": {"augment": False}}
        return self._row("rnc(l1)", replace(self.base, label=setting, changes=changes)).network
