"""Tables with a row for each method and columns for each dataset: the paper's Tables 2 and 3."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rnc.report.contrasts import between
from rnc.report.names import L1, L1_PLUS, MINUS, RNC, RNC_PLUS, SCHEMES, method_name, ordered
from rnc.report.results import Arm, Results, Score
from rnc.report.table import Block, Cell, Column, Row, Table
from rnc.report.tables.recipes import recipes


def heads(results: Results) -> Iterator[Table]:
    datasets = results.datasets("heads")

    def row(study: str, method: str) -> list[Cell]:
        arms = [Arm(study, dataset, method) for dataset in datasets]
        return [method_name(method), *(results.score(arm, metric) for arm in arms for metric in (None, "r2"))]

    pairs = [[row("heads", head), row("heads", f"rnc({head})")] for head in results.heads()]
    controls = [row("controls", method) for method in ("l1_two_views", "median")]
    columns = [Column(name, results.label(d)) for d in datasets for name in (results.error_label(d), "R²")]
    yield Table(
        "heads",
        "Table 2: Each regression head, with and without RnC",
        "X is trained end to end; RnC(X) is that head on the frozen RnC encoder. The better one is bold.",
        [Column("Method"), *columns],
        [*(Block(_with_best(pair, columns)) for pair in pairs), Block(controls)],
    )

    def gain(head: str) -> Row:
        pairs = [(Arm("heads", d, f"rnc({head})"), Arm("heads", d, head)) for d in datasets]
        name = f"{method_name(f'rnc({head})')} {MINUS} {method_name(head)}"
        return [name, *(between(results, *pair) for pair in pairs)]

    yield Table(
        "heads_differences",
        "The change in error that RnC brings to each head",
        "Below zero, RnC is better.",
        [Column("Difference"), *_error_columns(results, datasets)],
        [Block([gain(head) for head in results.heads()])],
    )


def methods(results: Results) -> Iterator[Table]:
    datasets = results.datasets("methods")
    columns = _error_columns(results, datasets)
    rivals = [method for method in results.methods("methods") if method not in (L1, RNC, L1_PLUS, RNC_PLUS)]
    settings = ordered((arm.setting for arm in results.arms("methods")), [*SCHEMES, "default"])
    families = [[(method, setting) for method in rivals] for setting in settings]
    families.append([(L1, "default"), (RNC, "default")])

    rows = _with_best(
        [
            [method_name(*rival), *(results.score(Arm("methods", d, *rival)) for d in datasets)]
            for family in families
            for rival in family
        ],
        columns,
    )
    remaining = iter(rows)
    yield Table(
        "methods",
        "Table 3: RnC against other ways to learn the representation",
        "SimCLR, DINO and SupCon predict with an L1 head. The lowest error on each dataset is bold.",
        [Column("Method"), *columns],
        [Block([next(remaining) for _ in family]) for family in families],
    )

    def lead(rival: tuple[str, str]) -> Row:
        pairs = [(Arm("methods", d, RNC), Arm("methods", d, *rival)) for d in datasets]
        return [method_name(*rival), *(between(results, *pair) for pair in pairs)]

    yield Table(
        "methods_differences",
        "The error of RnC(L1) less that of each other method",
        "Below zero, RnC is better.",
        [Column("Against"), *columns],
        [Block([lead(rival) for rival in family]) for family in families],
    )
    yield recipes(results)


def _error_columns(results: Results, datasets: Sequence[str]) -> list[Column]:
    return [Column(results.error_label(dataset), results.label(dataset)) for dataset in datasets]


def _with_best(rows: list[list[Cell]], columns: Sequence[Column]) -> list[list[Cell]]:
    """Mark the lowest error, or the highest R2, in each column after the names."""
    for i, column in enumerate(columns, 1):
        means = [cell.mean for row in rows if isinstance(cell := row[i], Score)]
        for row in rows:
            if len(means) > 1 and isinstance(cell := row[i], Score):
                row[i] = replace(cell, best=cell.mean == (max if column.heading == "R²" else min)(means))
    return rows
