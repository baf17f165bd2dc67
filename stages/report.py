"""Turn all findings into results.csv, the tables, figures and page, and say what they came from."""

import json
from pathlib import Path

from rnc.evaluation.findings import Findings
from rnc.report.build import write_report
from rnc.report.settings import Context
from rnc.tracking.tracker import Tracker, flattened
from stages.job import Job, write_json
from stages.lineage import lineage
from stages.provenance import checkout


def run(job: Job, tracker: Tracker) -> None:
    findings, folder = [Findings.load(Path(path)) for path in job.settings["findings"]], job.path("out")
    write_report(findings, folder, Context.model_validate(job.settings["context"]))
    origins = {Path(path).stem: json.loads(Path(path).read_bytes()) for path in job.settings["origins"]}
    write_json(folder / "provenance.json", {"report": checkout(), **lineage(origins)})
    tags = {"data": "generated" if job.settings["generated"] else "real"}
    with tracker.run("summary", job.settings["summary"], tags):
        metrics = flattened(json.loads((folder / "metrics.json").read_bytes()))
        tracker.metrics({name: value for name, value in metrics.items() if isinstance(value, float)})
        for name in ("results.csv", "datasets.csv", "provenance.json", "report.html", "tables", "figures"):
            tracker.artifact(folder / name)
    print(
        f"The report is {folder / 'report.html'}" + (" (generated data)" if job.settings["generated"] else "")
    )
