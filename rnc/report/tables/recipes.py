"""The default recipe beside the paper's, and how much of the change is RnC's."""

from rnc.report.contrasts import between
from rnc.report.names import L1, L1_PLUS, MINUS, RNC, RNC_PLUS, method_name
from rnc.report.results import Arm, Results
from rnc.report.table import Block, Column, Row, Table

_CONTRASTS = ((RNC_PLUS, RNC), (L1_PLUS, L1), (RNC_PLUS, L1_PLUS))


def recipes(results: Results) -> Table:
    datasets = [
        d for d in results.datasets("methods") if {RNC_PLUS, L1_PLUS} & {*results.methods("methods", d)}
    ]

    def score(method: str) -> Row:
        return [method_name(method), *(results.score(Arm("methods", d, method)) for d in datasets)]

    def difference(first: str, second: str) -> Row:
        pairs = [(Arm("methods", d, first), Arm("methods", d, second)) for d in datasets]
        name = f"{method_name(first)} {MINUS} {method_name(second)}"
        return [name, *(between(results, *pair) for pair in pairs)]

    return Table(
        "recipes",
        "The default recipe beside the paper's",
        "RnC+ and L1+ are trained by the default recipe, with a network, views and epochs of their own. They "
        "differ from each other only in the loss, so their difference is RnC's share of a gain.",
        [Column("Method"), *(Column(results.error_label(d), results.label(d)) for d in datasets)],
        [
            Block([score(method) for method in (L1, RNC, L1_PLUS, RNC_PLUS)]),
            Block([difference(*pair) for pair in _CONTRASTS]),
        ],
    )
