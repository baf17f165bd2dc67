"""Data and Vega-Lite templates for `dvc plots`. Every file is written, whichever studies were run."""

import json
from collections.abc import Iterable
from typing import Any

from rnc.report.figures.drawing import BLUE, PALETTE, VERMILION
from rnc.report.formats import csv_text
from rnc.report.names import RNC, ablation_name, head_of, method_name
from rnc.report.results import Arm, Results

# DVC's own templates cannot split by a column, so these give each dataset a panel and each method a colour.
_X = {"field": "<DVC_METRIC_X>", "type": "quantitative", "title": "<DVC_METRIC_X_LABEL>"}
_Y = {"field": "<DVC_METRIC_Y>", "title": "<DVC_METRIC_Y_LABEL>"}
_TEMPLATES: dict[str, dict[str, Any]] = {
    "bars": {
        "mark": {"type": "bar", "tooltip": True},
        "height": {"step": 14},
        "encoding": {
            "x": _X,
            "y": _Y | {"type": "nominal", "sort": None},
            "yOffset": {"field": "rev"},
            "color": {"field": "rev", "type": "nominal", "scale": {"range": PALETTE}},
        },
    },
    "curves": {
        "mark": {"type": "line", "point": True, "tooltip": True},
        "height": 200,
        "encoding": {
            "x": _X,
            "y": _Y | {"type": "quantitative", "scale": {"zero": False}},
            "color": {
                "field": "method",
                "type": "nominal",
                "scale": {"range": [VERMILION, BLUE, *PALETTE[2:]]},
            },
            "strokeDash": {"field": "rev", "type": "nominal"},
        },
    },
}


def plot_files(results: Results) -> dict[str, str]:
    heads = [m for head in results.heads() for m in (head, f"rnc({head})")]
    points: dict[tuple[str, str], list[tuple[Arm, str | int]]] = {
        ("heads", "head"): [
            (Arm("heads", d, m), method_name(head_of(m))) for d in results.datasets("heads") for m in heads
        ],
        ("ablation", "setting"): [
            (Arm("ablation", d, RNC, s), ablation_name(s))
            for d in results.datasets("ablation")
            for s in results.settings("ablation", d)
        ],
    }
    curves = {
        ("corruption", "severity"): results.severity_settings,
        ("data_efficiency", "training_size"): results.size_settings,
    }
    for (study, column), settings in curves.items():
        points[study, column] = [
            (Arm(study, dataset, method, setting), x)
            for dataset in results.datasets(study)
            for method in results.methods(study)
            for x, setting in settings(dataset).items()
        ]
    files = {f"{study}.csv": _data(results, column, found) for (study, column), found in points.items()}
    return files | {f"{name}.vl.json": _template(panel) for name, panel in _TEMPLATES.items()}


def _data(results: Results, column: str, points: Iterable[tuple[Arm, str | int]]) -> str:
    rows: list[list[str | float | None]] = [["dataset", "method", column, "error", "sd", "seeds"]]
    for arm, x in points:
        if score := results.score(arm):
            rows.append(
                [results.label(arm.dataset), method_name(arm.method), x, score.mean, score.sd, score.seeds]
            )
    return csv_text(rows)


def _template(panel: dict[str, Any]) -> str:
    template = {
        "$schema": "https://vega.github.io/schema/vega-lite/v5.json",
        "data": {"values": "<DVC_METRIC_DATA>"},
        "title": "<DVC_METRIC_TITLE>",
        "facet": {"field": "dataset", "type": "nominal", "title": None, "sort": None},
        "columns": 3,
        "spec": {"width": 240, **panel},
        "resolve": {"scale": {"x": "independent", "y": "independent"}},
    }
    return json.dumps(template, indent=2) + "\n"
