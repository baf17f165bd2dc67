import csv
import html
import io
import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt

from rnc.report.contrasts import Difference
from rnc.report.formats import as_csv, as_latex, as_markdown
from rnc.report.intervals import Interval
from rnc.report.results import Score
from rnc.report.table import Block, Column, Table

AWKWARD = r"=1+1 <b>|*a*_b $x^2$ \relax{} 50% & #~ --"


def table(name="RnC(L1)", blocks=1):
    rows = [
        [name, Score(6.144, 0.051, 3, 2, published=6.14), Difference(-0.5, Interval(-0.7, -0.3), 3, 2)],
        ["[L1]", Score(6.6, None, 1, 2), None],
    ]
    columns = [Column("Method"), Column("Error", name), Column("Change", name)]
    return Table("t", f"Table 9: {name}", name, columns, [Block(rows, (name,))] * blocks, ("Dataset",))


def test_markdown_gives_spread_seeds_and_the_papers_number():
    lines = as_markdown(table()).replace("\N{MINUS SIGN}", "-").replace("\\", "").splitlines()
    assert lines[-2:] == [
        "| RnC(L1) | 6.14 ± 0.05 (paper 6.14) | **-0.50** [-0.70, -0.30] |",
        "| [L1] | 6.60 (1 seed) | \N{EN DASH} |",
    ]


def test_csv_keeps_every_digit_in_columns_of_numbers():
    first, second = csv.DictReader(io.StringIO(as_csv(table("A"))))
    assert [first[f"A: Error {part}"] for part in ("mean", "sd", "paper")] == ["6.144", "0.051", "6.14"]
    assert [first[f"A: Change {part}"] for part in ("mean", "low", "high")] == ["-0.5", "-0.7", "-0.3"]
    assert (second["Dataset"], second["A: Error sd"], second["A: Change mean"]) == ("A", "", "")


def test_names_stay_text_in_markdown():
    rendered = MarkdownIt().enable("table").render(as_markdown(table(AWKWARD)))
    assert rendered.count(html.escape(AWKWARD)) == 6
    assert rendered.count("<td") == 9


def test_names_are_no_formulas_in_csv():
    cells = [cell for row in csv.reader(io.StringIO(as_csv(table(AWKWARD)))) for cell in row]
    assert f"'{AWKWARD}" in cells
    assert not any(cell.startswith("=") for cell in cells)


def test_names_are_no_commands_in_latex():
    latex = as_latex(table(AWKWARD))
    assert r"\relax" not in latex
    assert r"\$x\textasciicircum{}2\$ \textbackslash{}relax\{\} 50\% \& \#\textasciitilde{} -{}-" in latex


def test_a_long_table_breaks_into_floats_and_keeps_every_row():
    latex = as_latex(table(blocks=30))
    assert (latex.count(r"\begin{table}"), latex.count(r"\label"), latex.count("6.60")) == (3, 1, 30)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("packages", ["booktabs", "booktabs,graphicx"])
def test_latex_compiles(packages, tmp_path):
    body = as_latex(table(AWKWARD))
    (tmp_path / "t.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}{body}\end{{document}}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "t.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
