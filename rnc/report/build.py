"""Findings in, the report's files out. docs/report.md describes them."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from rnc.evaluation.findings import Findings
from rnc.files import whole
from rnc.report import exports, formats
from rnc.report.page import page
from rnc.report.plots import plot_files
from rnc.report.results import Results
from rnc.report.sections import sections
from rnc.report.settings import Context
from rnc.report.verdicts import claims_table

_TABLE_FORMATS = {"md": formats.as_markdown, "csv": formats.as_csv, "tex": formats.as_latex}
_FOLDERS = ("tables", "figures", "plots")


def write_report(findings: Sequence[Findings], folder: Path, context: Context) -> None:
    """Replace the report's files and folders in `folder`, and leave any others.

    Several `findings` may share a dataset. Raises UserError if two of them hold the same run, or if they
    disagree on whether its data is generated. On any error the previous report stays as it was.
    """
    files = _contents(Results(findings, context))
    with ExitStack() as drafts:
        tops = dict.fromkeys([*_FOLDERS, *(name.partition("/")[0] for name in files)])
        draft = {top: drafts.enter_context(whole(folder / top)) for top in tops}
        for name in _FOLDERS:
            draft[name].mkdir()
        for name, content in files.items():
            top, _, rest = name.partition("/")
            (draft[top] / rest).write_bytes(content.encode() if isinstance(content, str) else content)


def _contents(results: Results) -> dict[str, str | bytes]:
    claims = replace(claims_table(results).trimmed(), generated=results.has_generated())
    studies = list(sections(results))
    files: dict[str, str | bytes] = {
        "results.csv": exports.results_csv(results),
        "datasets.csv": exports.datasets_csv(results),
        "metrics.json": exports.metrics_json(results),
        "about.md": exports.about(results),
        "report.html": page(results, claims, studies),
    }
    for table in [claims, *(table for study in studies for table in study.tables)]:
        if table.blocks:
            files |= {f"tables/{table.name}.{kind}": write(table) for kind, write in _TABLE_FORMATS.items()}
    for picture in (picture for study in studies for picture in study.pictures):
        files |= {f"figures/{picture.name}.png": picture.png, f"figures/{picture.name}.pdf": picture.pdf}
    return files | {f"plots/{name}": text for name, text in plot_files(results).items()}
