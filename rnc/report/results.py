"""All findings of a run, looked up by study, dataset, method and setting, and summarised over seeds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rnc.errors import UserError
from rnc.evaluation.findings import Finding, Findings
from rnc.metrics import error_name
from rnc.report.names import DATASETS, GENERATED, HEADS, METHODS, SCALED_DOWN, head_of, ordered
from rnc.report.published import CORRUPTION_TYPES, PUBLISHED
from rnc.report.settings import Context
from rnc.store import StoreInfo

_METHOD_ORDER = [*METHODS, *(f"rnc({head})" for head in HEADS)]


class Arm(NamedTuple):
    """One method in one setting of a study: a run for each seed."""

    study: str
    dataset: str
    method: str
    setting: str = "default"


@dataclass(frozen=True)
class Score:
    mean: float
    sd: float | None
    seeds: int
    decimals: int
    published: float | None = None
    best: bool = False


class Results:
    def __init__(self, findings: Sequence[Findings], context: Context) -> None:
        self.context = context
        self.info: dict[str, StoreInfo] = {}
        self._runs: dict[Arm, dict[int, Finding]] = {}
        for part in findings:
            dataset = part.info.dataset
            if self.info.setdefault(dataset, part.info).generated != part.info.generated:
                raise UserError(f"Findings on {dataset} mix generated and real data. Evaluate it again.")
            for (study, method, setting, seed), finding in part.by_key.items():
                runs = self._runs.setdefault(Arm(study, dataset, method, setting), {})
                if seed in runs:
                    raise UserError(f"{study} on {dataset} has {method}, {setting}, seed {seed} twice.")
                runs[seed] = finding

    def arms(self, study: str | None = None, dataset: str | None = None) -> list[Arm]:
        return [a for a in self._runs if study in (None, a.study) and dataset in (None, a.dataset)]

    def datasets(self, study: str | None = None) -> list[str]:
        return ordered((arm.dataset for arm in self.arms(study)), DATASETS)

    def methods(self, study: str, dataset: str | None = None) -> list[str]:
        return ordered((arm.method for arm in self.arms(study, dataset)), _METHOD_ORDER)

    def heads(self) -> list[str]:
        """Those of the heads study, whether end to end or on RnC's encoder."""
        return ordered(map(head_of, self.methods("heads")), HEADS)

    def settings(self, study: str, dataset: str) -> list[str]:
        return ordered(arm.setting for arm in self.arms(study, dataset))

    def runs(self, arm: Arm) -> dict[int, Finding]:
        """By seed, lowest first; empty for an arm that was not run."""
        return dict(sorted(self._runs.get(arm, {}).items()))

    def values(self, arm: Arm, metric: str) -> dict[int, float]:
        """By seed. An undefined value, such as R2 on constant labels, counts as absent."""
        values = {seed: run.metrics.get(metric, np.nan) for seed, run in self.runs(arm).items()}
        return {seed: value for seed, value in values.items() if np.isfinite(value)}

    def score(self, arm: Arm, metric: str | None = None) -> Score | None:
        """The mean and SD over seeds, by default of the dataset's error."""
        metric = metric or self.error(arm.dataset)
        if not (values := list(self.values(arm, metric).values())):
            return None
        mean, sd = float(np.mean(values)), float(np.std(values, ddof=1)) if len(values) > 1 else None
        return Score(mean, sd, len(values), self.decimals(arm, metric), self.published(arm, metric))

    def decimals(self, arm: Arm, metric: str) -> int:
        """Two for errors, as in the paper, unless the labels' unit makes them small; three for the rest."""
        if metric != self.error(arm.dataset):
            return 3
        size = max(self.values(arm, metric).values())
        return max(2, 1 - int(np.floor(np.log10(size)))) if size > 0 else 2

    def published(self, arm: Arm, metric: str) -> float | None:
        """The paper's number, only where this arm repeats the paper's experiment."""
        if not self.follows_paper(arm.dataset):
            return None
        if arm.setting.startswith("mean:") and len(self.corruptions(arm.dataset)) != CORRUPTION_TYPES:
            return None
        return PUBLISHED.get((*arm, metric))

    def has_generated(self, study: str | None = None) -> bool:
        return any(self.info[dataset].generated for dataset in self.datasets(study))

    def follows_paper(self, dataset: str) -> bool:
        return dataset in self.context.paper_protocol and not self.info[dataset].generated

    def corruptions(self, dataset: str) -> list[str]:
        kinds = (arm.setting.rpartition(":")[0] for arm in self.arms("corruption", dataset))
        return ordered(kind for kind in kinds if kind not in ("", "mean"))

    def severities(self, dataset: str) -> list[int]:
        settings = (arm.setting for arm in self.arms("corruption", dataset))
        return sorted({int(setting.rpartition(":")[2]) for setting in settings if ":" in setting})

    def severity_settings(self, dataset: str) -> dict[int, str]:
        """The settings of the mean corruption curve, by severity."""
        return {0: "clean"} | {severity: f"mean:{severity}" for severity in self.severities(dataset)}

    def size_settings(self, dataset: str) -> dict[int, str]:
        return {int(size): size for size in self.settings("data_efficiency", dataset)}

    def error(self, dataset: str) -> str:
        return error_name(self.info[dataset])

    def error_label(self, dataset: str) -> str:
        name = "Angular error" if self.error(dataset) == "angular" else "MAE"
        return f"{name} ({unit})" if (unit := self.info[dataset].unit) else name

    def label(self, dataset: str) -> str:
        """The only way that a dataset is named to a reader, so that generated data always says so."""
        name = DATASETS.get(dataset, dataset)
        return f"{name} ({GENERATED})" if self.info[dataset].generated else name

    def standing(self, dataset: str) -> str:
        """What results on this dataset can say about the paper."""
        if self.info[dataset].generated:
            return "no evidence about the paper"
        return "the paper's data and protocol" if self.follows_paper(dataset) else SCALED_DOWN
