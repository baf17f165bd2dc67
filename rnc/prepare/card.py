"""The data card: what a store holds, what was left out, and what the splits share."""

import csv
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from rnc.prepare.histogram import draw_histograms
from rnc.prepare.tally import Tally
from rnc.store import SPLITS
from rnc.text import markdown_text, spreadsheet_text

_GENERATED = "**Generated data.** It exercises the pipeline, and says nothing about the real dataset."


def write_card(folder: Path, tally: Tally, description: str) -> None:
    """Write card.md, card.json, labels.png and left_out.csv. `description` is Markdown to end with."""
    facts = tally.facts()
    (folder / "card.json").write_text(json.dumps(facts, indent=2) + "\n")
    draw_histograms(folder / "labels.png", tally.info, {split: tally.labels(split) for split in SPLITS})
    with (folder / "left_out.csv").open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        table = csv.writer(file)
        table.writerow(["id", "reason", "detail", "damaged"])
        for left in tally.left_out:
            table.writerow([*map(spreadsheet_text, (left.id, left.reason, left.detail)), left.damaged])

    labels = [
        [name, split, f"{tally.splits[split]:,}", *(_number(value) for value in spread.values())]
        for name, splits in facts["labels"].items()
        for split, spread in splits.items()
    ]
    blocks = [
        f"# {markdown_text(tally.info.dataset)}",
        _GENERATED if tally.info.generated else "",
        f"{tally.splits.total():,} samples. The labels' unit: {markdown_text(tally.info.unit)}.",
        markdown_table(["Label", "Split", "Samples", "Min", "Median", "Max", "Mean", "SD"], labels),
        "![The labels of each split](labels.png)",
    ]
    if facts["groups"]:
        shared = ["In train and val", "In train and test", "In val and test"]
        groups = [[name, *(f"{n:,}" for n in counts.values())] for name, counts in facts["groups"].items()]
        blocks += ["## Groups", markdown_table(["Group", "Train", "Val", "Test", *shared], groups)]
    blocks += ["## Left out"]
    if reasons := [[reason, f"{count:,}"] for reason, count in facts["left_out"].items()]:
        blocks += [markdown_table(["Reason", "Count"], reasons), "[left_out.csv](left_out.csv) names each."]
    else:
        blocks += ["Nothing."]
    text = "\n\n".join(filter(None, [*blocks, description.strip()]))
    (folder / "card.md").write_text(text + "\n", encoding="utf-8", errors="backslashreplace")


def _number(value: float) -> str:
    return f"{value:.3g}" if 0 < abs(value) < 0.1 else f"{value:.2f}"


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [" | ".join(map(markdown_text, row)) for row in (header, *rows)]
    lines.insert(1, " | ".join("---" for _ in header))
    return "\n".join(f"| {line} |" for line in lines)
