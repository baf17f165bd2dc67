import csv
import json
import os
import statistics
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from typing import get_args

import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

from rnc.evaluation.entries import Study
from rnc.evaluation.findings import Findings
from rnc.report.build import write_report
from rnc.report.settings import Context
from tests.report.made_up import everything, pair, runs

CONTEXT = Context(profile="test")
TABLES = {*get_args(Study), "claims", "heads_differences", "methods_differences", "corruption_types"}
FIGURES = {
    *("heads_differences", "embeddings", "gaze_embedding", "similarity"),
    *("corruption", "corruption_types", "data_efficiency", "spurious"),
}
PLOTS = {
    "heads.csv",
    "ablation.csv",
    "corruption.csv",
    "data_efficiency.csv",
    "bars.vl.json",
    "curves.vl.json",
}


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.text, self.tags, self.links, self.ids = "", set(), [], set()
        self.feed((folder / "report.html").read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]
        self.ids |= {value for name, value in attributes if name == "id"}

    def handle_data(self, data):
        self.text += data


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def names(folder):
    return {path.name for path in folder.iterdir()}


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def only(findings, keep):
    return Findings(findings.info, {key: run for key, run in findings.by_key.items() if keep(key)})


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    """A report of every study on generated data: its findings, its folder and the text of each figure."""
    gaze = only(everything("mpiifacegaze", generated=True), lambda key: key.study in ("heads", "ordinality"))
    findings, folder, drawn = [everything(generated=True), gaze], tmp_path_factory.mktemp("report"), []
    save = Figure.savefig

    def note_and_save(figure, *args, **options):
        drawn.append(" ".join(text.get_text() for text in figure.findobj(Text)))
        save(figure, *args, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Figure, "savefig", note_and_save)
        write_report(findings, folder, Context(profile="smoke", paper_protocol=("skyfinder",)))
    return findings, folder, drawn


@pytest.mark.slow
class TestFullReport:
    def test_every_table_and_figure_is_written(self, full):
        _, folder, _ = full
        assert names(folder / "tables") == {f"{n}.{kind}" for n in TABLES for kind in ("md", "csv", "tex")}
        assert names(folder / "figures") == {f"{n}.{kind}" for n in FIGURES for kind in ("png", "pdf")}

    def test_results_hold_every_value_exactly(self, full):
        findings, folder, _ = full
        found = rows(folder / "results.csv")
        assert list(found[0]) == ["study", "dataset", "method", "setting", "seed", "metric", "value"]
        assert sorted((*list(row.values())[:6], float(row["value"])) for row in found) == sorted(
            (study, part.info.dataset, method, setting, str(seed), metric, value)
            for part in findings
            for (study, method, setting, seed), run in part.by_key.items()
            for metric, value in run.metrics.items()
        )

    def test_table_2_metrics_and_plots_agree_with_the_results(self, full):
        _, folder, _ = full
        wanted = {"study": "heads", "method": "rnc(dex)", "metric": "angular"}.items()
        values = [float(row["value"]) for row in rows(folder / "results.csv") if wanted <= row.items()]
        mean, sd = statistics.mean(values), statistics.stdev(values)

        table = {row["Method"]: row for row in rows(folder / "tables/heads.csv")}
        column = "MPIIFaceGaze (generated data): Angular error (degrees)"
        assert [float(table["RnC(DEX)"][f"{column} {p}"]) for p in ("mean", "sd")] == pytest.approx(
            [mean, sd]
        )
        assert len(table) == 16
        assert list(table)[-2:] == ["L1, two views", "Training median"]
        metrics = json.loads((folder / "metrics.json").read_text())
        assert metrics["mpiifacegaze (generated data)"]["angular"]["rnc(dex)"] == pytest.approx(
            mean, abs=1e-5
        )
        point = next(row for row in rows(folder / "plots/heads.csv") if row["method"] == "RnC(DEX)")
        assert float(point["error"]) == pytest.approx(mean)

    def test_generated_data_says_so_everywhere_and_gets_no_verdict(self, full):
        _, folder, drawn = full
        for path, content in contents(folder).items():
            if path.name != "results.csv" and not path.name.endswith((".png", ".pdf", ".vl.json")):
                assert (b",generated," if path.name == "datasets.csv" else b"generated data") in content, path
        assert len(drawn) == 2 * len(FIGURES)
        assert all("generated data" in text for text in drawn)
        assert {row["Verdict"] for row in rows(folder / "tables/claims.csv")} == {"no verdict"}
        assert "paper 2.95" not in Page(folder).text

    def test_the_page_needs_nothing_beside_it(self, full):
        page = Page(full[1])
        pictures = [link for link in page.links if link.startswith("data:image/png")]
        assert len(pictures) == len(FIGURES)
        assert set(page.links) - set(pictures) <= {f"#{name}" for name in page.ids}
        assert page.tags.isdisjoint({"script", "link", "iframe"})


@pytest.mark.slow
def test_another_process_writes_the_same_bytes_from_findings_in_another_order(tmp_path):
    findings = only(everything(), lambda key: key.study in ("heads", "spurious", "data_efficiency"))
    write_report([findings], tmp_path / "here", CONTEXT)
    Findings(findings.info, dict(reversed(findings.by_key.items()))).save(tmp_path / "findings.h5")
    (tmp_path / "matplotlibrc").write_text("font.size: 30\nsavefig.bbox: tight\ntext.usetex: True\n")
    program = (
        "import sys; from pathlib import Path; from rnc.report.build import *; "
        "write_report([Findings.load('findings.h5')], Path('there'), Context(profile='test')); "
        "assert 'torch' not in sys.modules"
    )
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2]), "PYTHONHASHSEED": "7"}
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=environment, check=True)
    assert contents(tmp_path / "there") == contents(tmp_path / "here")


@pytest.mark.parametrize("study", get_args(Study))
def test_one_study_with_one_method_and_one_seed_gives_its_table(study, tmp_path):
    findings = only(everything(seeds=[3], points=20), lambda k: (k.study, k.method) == (study, "rnc(l1)"))
    write_report([findings], tmp_path, CONTEXT)
    assert rows(tmp_path / f"tables/{study}.csv")
    assert "One seed" in Page(tmp_path).text
    assert names(tmp_path / "plots") == PLOTS


def test_no_findings_give_an_empty_report(tmp_path):
    write_report([], tmp_path, CONTEXT)
    assert rows(tmp_path / "results.csv") == []
    assert (names(tmp_path / "tables"), names(tmp_path / "plots")) == (set(), PLOTS)
    assert "no pair of results" in Page(tmp_path).text


@pytest.mark.parametrize("protocol", [(), ("agedb",)])
def test_a_run_is_either_beside_the_paper_or_called_scaled_down(protocol, tmp_path):
    findings = [runs(pair(7, 6, "controls"), [seed], "agedb") for seed in range(3)]
    findings.append(runs({("controls", "two_stage(l1)", "default"): 7}, dataset="agedb"))
    write_report(findings, tmp_path, Context(profile="test", paper_protocol=protocol))
    for text in Page(tmp_path).text, (tmp_path / "tables/claims.md").read_text("utf-8"):
        assert ("scaled-down run" in text) != bool(protocol)
        assert ("paper \N{MINUS SIGN}0.54" in text) == bool(protocol)
    assert [row["Verdict"] for row in rows(tmp_path / "tables/claims.csv")] == ["reproduced"]


def test_names_from_data_stay_text_on_the_page_and_in_figures(tmp_path):
    # Matplotlib would raise on this if it read it as a formula.
    name = r"=<i>v1.2</i> $\nonsense{$"
    findings = only(
        everything(name, unit=name, label_names=(name,)), lambda k: k.study in ("spurious", "methods")
    )
    write_report([findings], tmp_path, Context(profile=name, notes=(name,)))
    page = Page(tmp_path)
    assert f"MAE ({name})" in page.text
    assert "i" not in page.tags
    assert rows(tmp_path / "results.csv")[0]["dataset"] == f"'{name}"
    (described,) = rows(tmp_path / "datasets.csv")
    assert (described["dataset"], described["unit"]) == (f"'{name}", f"'{name}")
    assert json.loads(described["targets"]) == [name]
    assert list(json.loads((tmp_path / "metrics.json").read_text())) == [name.replace(".", "_")]


def test_a_new_report_replaces_its_own_files_and_no_others(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    write_report([runs(pair(7, 6, "controls"))], tmp_path, CONTEXT)
    write_report([runs(pair(7, 6, "methods"))], tmp_path, CONTEXT)
    assert "controls.md" not in names(tmp_path / "tables")
    assert names(tmp_path) == {
        *("notes.txt", "about.md", "results.csv", "datasets.csv", "metrics.json", "report.html"),
        *("tables", "figures", "plots"),
    }


def test_a_study_shows_every_method_that_it_was_given(tmp_path):
    levels = {("corruption", "ranksim", setting): 9 for setting in ("clean", "fog:1", "mean:1")}
    write_report([runs(levels | pair(7, 6, "corruption", "clean"))], tmp_path, CONTEXT)
    for name in "tables/corruption.md", "tables/corruption_types.md", "plots/corruption.csv":
        assert "RankSim" in (tmp_path / name).read_text("utf-8")
