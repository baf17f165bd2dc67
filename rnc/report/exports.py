"""The files that programs read, and about.md, which says what they rest on."""

import json
from typing import get_args

from rnc.evaluation.entries import Study
from rnc.report.formats import csv_text
from rnc.report.names import GENERATED, L1, NO_EVIDENCE, RNC, ordered
from rnc.report.results import Arm, Results
from rnc.text import markdown_text


def results_csv(results: Results) -> str:
    rows: list[list[str | float]] = [["study", "dataset", "method", "setting", "seed", "metric", "value"]]
    for study in ordered((arm.study for arm in results.arms()), get_args(Study)):
        for dataset in results.datasets(study):
            settings = results.settings(study, dataset)
            for arm in (Arm(study, dataset, m, s) for m in results.methods(study, dataset) for s in settings):
                for seed, run in results.runs(arm).items():
                    rows += [[*arm, seed, name, float(value)] for name, value in sorted(run.metrics.items())]
    return csv_text(rows)


def datasets_csv(results: Results) -> str:
    """A row for each dataset of results.csv, to join on."""
    rows = [["dataset", "data", "standing", "modality", "targets", "unit"]]
    for dataset in results.datasets():
        info = results.info[dataset]
        kind, targets = (
            "generated" if info.generated else "real",
            json.dumps(info.label_names, ensure_ascii=False),
        )
        rows.append([dataset, kind, results.standing(dataset), info.modality, targets, info.unit])
    return csv_text(rows)


def metrics_json(results: Results) -> str:
    """{dataset: {error metric: {method: mean over seeds}}}: few enough columns for `dvc exp show`."""
    metrics = {}
    for dataset in results.datasets():
        arms = [Arm("heads", dataset, method) for method in results.methods("heads", dataset)]
        # Without the heads study, others hold the same two main models.
        arms = arms or [Arm(s, dataset, m) for s in ("ablation", "controls", "methods") for m in (L1, RNC)]
        errors = {_key(arm.method): _rounded(score.mean) for arm in arms if (score := results.score(arm))}
        # In the key, the mark survives `dvc metrics diff`, which hides values that did not change.
        name = f"{dataset} ({GENERATED})" if results.info[dataset].generated else dataset
        if errors:
            metrics[_key(name)] = {results.error(dataset): errors}
    return json.dumps(metrics, indent=2) + "\n"


def about(results: Results) -> str:
    lines = [f"# Results of the profile {markdown_text(results.context.profile)}", ""]
    lines += ["Open report.html first. Every number comes from results.csv, whose datasets are:", ""]
    lines += [
        f"- {markdown_text(d)}: {markdown_text(results.label(d))}, {results.standing(d)}"
        for d in results.datasets()
    ] or ["- none"]
    if results.has_generated():
        lines += ["", NO_EVIDENCE]
    for note in results.context.notes:
        lines += ["", markdown_text(note)]
    return "\n".join(lines) + "\n"


def _key(name: str) -> str:
    # DVC joins nested keys with dots.
    return name.replace(".", "_")


def _rounded(error: float) -> float:
    return round(error, 5) if error >= 0.01 else float(f"{error:.4g}")
