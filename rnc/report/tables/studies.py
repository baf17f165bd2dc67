"""Tables with a block of rows for each dataset: Tables 1, 4, 5 and 6, and the numbers behind the figures."""

from collections.abc import Callable, Iterator, Sequence

from rnc.report.contrasts import between
from rnc.report.names import (
    ABLATIONS,
    GAIN,
    HEADS,
    L1,
    MINUS,
    RNC,
    SCHEMES,
    ablation_name,
    direction_name,
    head_of,
    method_name,
    ordered,
)
from rnc.report.published import CORRUPTION_TYPES, RANK_CORRELATIONS
from rnc.report.results import Arm, Results
from rnc.report.table import Block, Column, Row, Table


def ordinality(results: Results) -> Iterator[Table]:
    about = "Rank correlation, over pairs of test samples, of feature and label distance. Higher is better."
    if "skyfinder" in results.datasets("ordinality") and results.follows_paper("skyfinder"):
        l1, rnc = (" and ".join(f"{value:.3f}" for value in RANK_CORRELATIONS[m]) for m in (L1, RNC))
        about += f" The paper gives {l1} for L1, and {rnc} for RnC; on which dataset is not confirmed."
    metrics = {"spearman": "Spearman", "kendall": "Kendall"}
    title = "Table 1: How well the features keep the labels' order"
    yield _probed(results, "ordinality", title, about, metrics, "spearman")


def spurious(results: Results) -> Iterator[Table]:
    about = (
        "Test accuracy of a linear probe for the camera. The excess is that from features and label "
        "together, less that from the label alone. Lower is better."
    )
    metrics = {
        "camera_accuracy": "From features",
        "camera_accuracy_from_label": "From the label",
        "camera_excess": "Excess",
    }
    title = "How much the features tell about the camera"
    yield _probed(results, "spurious", title, about, metrics, "camera_excess")


def corruption(results: Results) -> Iterator[Table]:
    def means(dataset: str) -> list[tuple[str, str]]:
        return [
            (str(level or "None"), setting) for level, setting in results.severity_settings(dataset).items()
        ]

    about = "The mean over all types of corruption. Every model sees the same corrupted inputs."
    if any(results.published(arm, "mae") for arm in results.arms("corruption") if arm.setting != "clean"):
        about += f" That the paper averages the same {CORRUPTION_TYPES} types is an assumption."
    yield _versus(results, "corruption", "Error under corruption", about, "Severity", means, with_r2=False)

    levels = sorted({s for d in results.datasets("corruption") for s in results.severities(d)})
    grid = [(level, method) for level in levels for method in results.methods("corruption")]

    def types(dataset: str) -> Iterator[Row]:
        for kind in results.corruptions(dataset):
            arms = (Arm("corruption", dataset, method, f"{kind}:{level}") for level, method in grid)
            yield [kind.replace("_", " "), *map(results.score, arms)]

    columns = [Column("Corruption"), *(Column(method_name(m), f"Severity {level}") for level, m in grid)]
    title = "Error under each type of corruption"
    yield _by_dataset(results, "corruption", title, "", columns, types, name="corruption_types")


def data_efficiency(results: Results) -> Iterator[Table]:
    def sizes(dataset: str) -> list[tuple[str, str]]:
        return [(size, size) for size in reversed(results.settings("data_efficiency", dataset))]

    about = "Each training set lies within the next larger one."
    yield _versus(results, "data_efficiency", "Error with less training data", about, "Training size", sizes)


def transfer(results: Results) -> Iterator[Table]:
    def ways(dataset: str) -> list[tuple[str, str]]:
        directions = ordered(s.rpartition(":")[0] for s in results.settings("transfer", dataset))
        return [(f"{direction_name(d)}, {SCHEMES[s]}", f"{d}:{s}") for d in directions for s in SCHEMES]

    about = "An encoder trained on the source is probed or fine-tuned, then tested, on the target."
    yield _versus(results, "transfer", "Table 4: Transfer", about, "Direction", ways)


def zero_shot(results: Results) -> Iterator[Table]:
    def parts(dataset: str) -> list[tuple[str, str]]:
        gaps = ordered(s.rpartition(":")[0] for s in results.settings("zero_shot", dataset))
        return [(f"{g.replace('_', ' ')}, {p}", f"{g}:{p}") for g in gaps for p in ("all", "seen", "unseen")]

    title = "Table 5: Labels that training never saw"
    about = "Unseen labels lie in ranges that were removed from training and validation."
    yield _versus(results, "zero_shot", title, about, "Split and test labels", parts, with_r2=False)


def ablation(results: Results) -> Iterator[Table]:
    def rows(dataset: str) -> Iterator[Row]:
        settings, default = results.settings("ablation", dataset), Arm("ablation", dataset, RNC)
        for factor in ordered((setting.partition("=")[0] for setting in settings), ABLATIONS):
            for arm in (default._replace(setting=s) for s in settings if s.partition("=")[0] == factor):
                scores = results.score(arm), results.score(arm, "r2")
                yield [ablation_name(arm.setting), *scores, between(results, arm, default)]

    about = "RnC(L1) with one setting changed. Above zero, the default is better."
    if any(results.published(a, "mae") for a in results.arms("ablation") if "positives" in a.setting):
        about += " That the paper's K positives are the nearest in label is an assumption."
    columns = [Column("Setting"), Column("Error"), Column("R²"), Column(f"This {MINUS} default")]
    yield _by_dataset(results, "ablation", "Table 6: Ablations", about, columns, rows)


def controls(results: Results) -> Iterator[Table]:
    order = [RNC, L1, "l1_two_views", *(f"two_stage({head})" for head in HEADS), "untrained(l1)", "median"]

    def rows(dataset: str) -> Iterator[Row]:
        for method in ordered(results.methods("controls", dataset), order):
            arm, head = Arm("controls", dataset, method), head_of(method)
            end_to_end = Arm("controls" if head == L1 else "heads", dataset, head)
            yield [
                method_name(method),
                results.score(arm),
                results.score(arm, "r2"),
                between(results, arm._replace(method=RNC), arm),
                between(results, arm, end_to_end) if method.startswith("two_stage") else None,
            ]

    about = (
        "With two views, L1 has RnC's compute. In two stages, a method's own encoder is frozen and its head "
        "fitted again, as RnC's is."
    )
    headings = "Method", "Error", "R²", f"RnC(L1) {MINUS} this", f"This {MINUS} end to end"
    yield _by_dataset(results, "controls", "Controls", about, list(map(Column, headings)), rows)


def _versus(
    results: Results,
    study: str,
    title: str,
    about: str,
    heading: str,
    named_settings: Callable[[str], Sequence[tuple[str, str]]],
    *,
    with_r2: bool = True,
) -> Table:
    """The methods side by side, with a row for each (name, setting) of a dataset."""
    metrics = {"Error": None, "R²": "r2"} if with_r2 else {"Error": None}
    methods = results.methods(study)

    def rows(dataset: str) -> Iterator[Row]:
        for name, setting in named_settings(dataset):
            l1, rnc, *arms = (Arm(study, dataset, method, setting) for method in (L1, RNC, *methods))
            scores = (results.score(arm, metric) for metric in metrics.values() for arm in arms)
            yield [name, *scores, between(results, rnc, l1)]

    columns = [Column(method_name(method), group) for group in metrics for method in methods]
    columns = [Column(heading), *columns, Column(GAIN, "Change in error")]
    return _by_dataset(results, study, title, about, columns, rows)


def _probed(
    results: Results, study: str, title: str, about: str, metrics: dict[str, str], compared: str
) -> Table:
    """A row for each method, with `metrics` of its features."""

    def rows(dataset: str) -> Iterator[Row]:
        for arm in (Arm(study, dataset, method) for method in results.methods(study, dataset)):
            lead = between(results, arm._replace(method=RNC), arm, compared)
            yield [method_name(arm.method), *(results.score(arm, metric) for metric in metrics), lead]

    headings = "Method", *metrics.values(), f"{metrics[compared]}, RnC(L1) {MINUS} this"
    blocks = [Block(list(rows(dataset)), (results.label(dataset),)) for dataset in results.datasets(study)]
    return Table(study, title, about, list(map(Column, headings)), blocks, ("Dataset",))


def _by_dataset(
    results: Results,
    study: str,
    title: str,
    about: str,
    columns: Sequence[Column],
    rows: Callable[[str], Iterator[Row]],
    name: str | None = None,
) -> Table:
    blocks = [
        Block(list(rows(d)), (results.label(d), results.error_label(d))) for d in results.datasets(study)
    ]
    return Table(name or study, title, about, columns, blocks, ("Dataset", "Error metric"))
