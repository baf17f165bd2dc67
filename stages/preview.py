"""`make preview`: list the active profile's runs, the missing datasets and the time, before any is spent."""

import tempfile
from collections import defaultdict
from pathlib import Path

from rnc.datasets.table.settings import Roles
from rnc.datasets.table.stores import file_to_store
from rnc.device import choose_device
from rnc.download.addresses import is_address, shown
from rnc.errors import exit_on_user_error
from rnc.plan.networks import Trained
from rnc.store import Store
from rnc.training.cost import noise_store, seconds_per_sample
from stages.graph.files import PARAMS, checked_layout, load_yaml
from stages.graph.jobs import Layout

# Enough for a few of the largest batches.
_NOISE_SAMPLES = 1536
# A forward pass, as a share of a training step.
_FORWARD_SHARE = 1 / 3


class Estimate:
    """Times on one dataset: on its store if that exists, otherwise on noise of its shape."""

    def __init__(self, layout: Layout, dataset: str, scratch: Path) -> None:
        self.profile, self.device = layout.params.run, choose_device()
        self.setup, settings = self.profile.setups[dataset], layout.params.dataset_settings(dataset)
        self.prepared = Path(layout.store(dataset)).exists()
        if self.prepared:
            self.store, self.status = Store(Path(layout.store(dataset))), "prepared"
        elif isinstance(settings, Roles):
            # Noise cannot stand in for a file whose columns decide the network.
            source, path = Path(settings.source).expanduser(), scratch / f"{dataset}.h5"
            file_to_store(source, settings, path)
            self.store, self.status, self.prepared = Store(path), _source_status(settings.source), True
        else:
            channels = len(getattr(settings, "channels", ())) or None
            self.store = noise_store(
                scratch / f"{dataset}.h5", self.setup.views.size, channels, _NOISE_SAMPLES
            )
            self.status = "to be generated" if layout.generated else _source_status(settings.source)
        self._measured: dict[tuple[object, ...], float] = {}

    def epoch_seconds(self, network: Trained) -> float:
        run = network.run
        kind = (run.task.encoder, run.objective.name, run.view_count)
        if kind not in self._measured:
            self._measured[kind] = seconds_per_sample(run, self.store, self.device)
        if self.prepared:
            return self._measured[kind] * len(run.task.selection.subset(self.store, "train"))
        expected = self.setup.expected_train_samples or self.profile.generated_samples or _NOISE_SAMPLES
        return self._measured[kind] * (run.task.selection.train_size or expected)

    def epochs(self, family: list[Trained]) -> float:
        """Of all seeds, with the rate search and the features for frozen heads."""
        first = family[0]
        search = first.search(self.profile.search)
        trials = 0 if first.rate else len(search.rates) * max(len(search.weights), 1) * search.epochs
        features = 0 if first.run.objective.head else self.profile.heads.views * _FORWARD_SHARE / 2
        return trials + len(family) * (first.run.recipe.epochs + features)


def _source_status(source: str) -> str:
    if is_address(source):
        return f"MISSING: to be downloaded from {shown(source)} (docs/datasets.md says how to get access)"
    return f"to be prepared from {source}" if Path(source).expanduser().exists() else f"MISSING: no {source}"


def _duration(seconds: float) -> str:
    unit, size = ("h", 3600) if seconds >= 5400 else ("min", 60) if seconds >= 90 else ("s", 1)
    return f"{seconds / size:,.1f} {unit}"


def main() -> None:
    layout, total = checked_layout(load_yaml(PARAMS)), 0.0
    families: dict[str, dict[str, list[Trained]]] = defaultdict(lambda: defaultdict(list))
    for network in layout.plan.trained:
        families[network.dataset][network.family].append(network)
    with tempfile.TemporaryDirectory() as scratch:
        for dataset, by_name in families.items():
            estimate = Estimate(layout, dataset, Path(scratch))
            print(f"\n{dataset}: {estimate.status}")
            for name, family in by_name.items():
                total += (seconds := estimate.epochs(family) * estimate.epoch_seconds(family[0]))
                rate = f"rate {family[0].rate:g}" if family[0].rate else "rate searched"
                print(f"  {name:<60} seeds: {len(family)}  {rate:<14} {_duration(seconds):>12}")
    trained, probed = len(layout.plan.trained), len(layout.plan.probed)
    print(
        f"\n{layout.profile}: {trained} encoders to train and {probed} to probe."
        f"\nTraining them all in turn takes about {_duration(total)} on this {choose_device().type}."
        "\nThat leaves out downloading, preparing, validation, evaluation and a few seconds a stage to start."
    )
    if fitted := len(layout.plan.fitted):
        print(f"It also leaves out {fitted} runs of the default recipe, whose work depends on the data.")


if __name__ == "__main__":
    with exit_on_user_error(str(PARAMS)):
        main()
