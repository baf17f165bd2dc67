"""The report's order: each study with its tables and figures."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from rnc.report.figures import errors, features
from rnc.report.figures.drawing import Picture, house_style
from rnc.report.results import Results
from rnc.report.table import Table
from rnc.report.tables import methods, studies

_Tabulate = Callable[[Results], Iterator[Table]]
_Draw = Callable[[Results], Iterator[Picture]]
_STUDIES: dict[str, tuple[str, _Tabulate, _Draw | None]] = {
    "heads": ("Regression heads", methods.heads, errors.heads),
    "methods": ("Other methods", methods.methods, None),
    "ordinality": ("Order of the features", studies.ordinality, features.ordinality),
    "corruption": ("Corruption", studies.corruption, errors.corruption),
    "data_efficiency": ("Less data", studies.data_efficiency, errors.data_efficiency),
    "transfer": ("Transfer", studies.transfer, None),
    "zero_shot": ("Unseen labels", studies.zero_shot, None),
    "spurious": ("Spurious targets", studies.spurious, features.spurious),
    "ablation": ("Ablations", studies.ablation, None),
    "controls": ("Controls", studies.controls, None),
}


class Section(NamedTuple):
    study: str
    title: str
    tables: list[Table]
    pictures: list[Picture]


def sections(results: Results) -> Iterator[Section]:
    """One for each study that was run."""
    for study, (title, tabulate, draw) in _STUDIES.items():
        if not results.arms(study):
            continue
        tables = [replace(t.trimmed(), generated=results.has_generated(study)) for t in tabulate(results)]
        with house_style():
            pictures = list(draw(results)) if draw else []
        yield Section(study, title, [table for table in tables if table.blocks], pictures)
