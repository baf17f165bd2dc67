"""A table as Markdown, CSV and LaTeX."""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from rnc.report.contrasts import Difference
from rnc.report.results import Score
from rnc.report.table import Block, Cell, Column, Shown, Table
from rnc.text import markdown_text, spreadsheet_text, write_rows

_ROWS_PER_PAGE = 40
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # In braces, these cannot be read as part of the line break before them.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "±": r"$\pm$",
        "²": r"$^2$",
        "°": r"$^\circ$",
        "\N{MINUS SIGN}": "$-$",
        "\N{EN DASH}": r"\textendash{}",
    }
)


def csv_text(rows: Iterable[Sequence[str | float | None]]) -> str:
    """Rows as CSV in which numbers stay numbers and no text is a spreadsheet formula."""
    text = io.StringIO()
    write_rows(text, ([spreadsheet_text(c) if isinstance(c, str) else c for c in row] for row in rows))
    return text.getvalue()


def as_csv(table: Table) -> str:
    """Unrounded, with each part of a cell in a column of its own."""
    columns: list[list[str | float | None]] = [
        [field, *(block.heading[i] for block in table.blocks for _ in block.rows)]
        for i, field in enumerate(table.block_fields)
    ]
    for i, column in enumerate(table.columns):
        cells = [_parts(cell) for cell in table.cells(i)]
        for part in dict.fromkeys(part for parts in cells for part in parts):
            columns.append([f"{_full_heading(column)} {part}".strip(), *(c.get(part) for c in cells)])
    return csv_text(zip(*columns, strict=True))


def as_markdown(table: Table) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    lines = [f"## {markdown_text(table.title)}", "", markdown_text(table.caption), ""]
    lines.append(line(markdown_text(_full_heading(column)) for column in table.columns))
    lines.append(line("---:" if numeric else ":---" for numeric in table.numeric()))
    for block in table.blocks:
        if block.heading:
            lines.append(
                line([f"**{markdown_text(', '.join(block.heading))}**", *[""] * len(table.columns[1:])])
            )
        lines += [line(_cell(c, markdown_text, "**%s**") for c in row) for row in table.shown(block)]
    return "\n".join(lines) + "\n"


def as_latex(table: Table) -> str:
    """One float for each page's worth of rows. Needs booktabs; with graphicx, a wide table shrinks to fit."""
    lines = [r"% Needs \usepackage{booktabs}. With graphicx too, a wide table shrinks to fit."]
    # LaTeX numbers the table itself.
    title = table.title.partition(": ")[2] or table.title
    for page, blocks in enumerate(_pages(table.blocks)):
        caption = _latex_text(f"{title}{', continued' if page else ''}. {table.caption}")
        lines += [
            r"\begin{table}",
            r"\centering\small\providecommand{\resizebox}[3]{#3}",
            rf"\caption{{{caption}}}" + ("" if page else rf"\label{{tab:{table.name}}}"),
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            *_tabular(table, blocks),
            r"}",
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def _tabular(table: Table, blocks: Sequence[Block]) -> Iterator[str]:
    def line(cells: Iterable[str]) -> str:
        return " & ".join(cells) + r" \\"

    yield rf"\begin{{tabular}}{{{''.join('r' if numeric else 'l' for numeric in table.numeric())}}}"
    yield r"\toprule"
    if groups := table.groups():
        yield line(rf"\multicolumn{{{span}}}{{c}}{{{_latex_text(group)}}}" for group, span in groups)
        start = 1
        for group, span in groups:
            if group:
                yield rf"\cmidrule(lr){{{start}-{start + span - 1}}}"
            start += span
    yield line(_latex_text(column.heading) for column in table.columns)
    for block in blocks:
        yield r"\midrule"
        if block.heading:
            heading = _latex_text(", ".join(block.heading))
            yield line([rf"\multicolumn{{{len(table.columns)}}}{{l}}{{\emph{{{heading}}}}}"])
        for row in table.shown(block):
            yield line(_cell(cell, _latex_text, r"\textbf{%s}") for cell in row)
    yield r"\bottomrule"
    yield r"\end{tabular}%"


def _pages(blocks: Sequence[Block]) -> list[list[Block]]:
    pages: list[list[Block]] = []
    for block in blocks:
        if not pages or sum(len(b.rows) + 1 for b in [*pages[-1], block]) > _ROWS_PER_PAGE:
            pages.append([])
        pages[-1].append(block)
    return pages


def _latex_text(text: str) -> str:
    # Hyphens in a row would join into a dash.
    return re.sub("-(?=-)", "-{}", " ".join(text.split()).translate(_LATEX))


def _cell(cell: Shown, escape: Callable[[str], str], bold: str) -> str:
    value = bold % escape(cell.value) if cell.strong else escape(cell.value)
    return " ".join(filter(None, [value, escape(cell.spread), cell.remark and f"({escape(cell.remark)})"]))


def _full_heading(column: Column) -> str:
    return f"{column.group}: {column.heading}" if column.group else column.heading


def _parts(cell: Cell) -> dict[str, str | float | None]:
    if not isinstance(cell, Score | Difference):
        return {} if cell is None else {"": cell}
    parts: dict[str, str | float | None] = {"mean": cell.mean}
    if isinstance(cell, Score):
        parts["sd"] = cell.sd
    else:
        parts["low"], parts["high"] = cell.interval or (None, None)
    parts["seeds"] = cell.seeds
    return parts if cell.published is None else parts | {"paper": round(cell.published, 6)}
