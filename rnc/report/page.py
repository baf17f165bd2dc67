"""report.html: one page that needs no network, no script and no file beside it."""

import base64
from collections import Counter
from collections.abc import Sequence
from importlib.resources import files

import jinja2

from rnc.report.claims import CLAIMS
from rnc.report.names import NO_EVIDENCE, SCALED_DOWN
from rnc.report.results import Results
from rnc.report.sections import Section
from rnc.report.table import Table, show
from rnc.report.verdicts import INCONCLUSIVE, NOT_REPRODUCED, REPRODUCED, judge


def page(results: Results, claims: Table, sections: Sequence[Section]) -> str:
    outcomes = {d: [judge(results, claim, d) for claim in CLAIMS] for d in results.datasets()}
    outcomes = {dataset: found for dataset, found in outcomes.items() if any(found)}
    rows = [(claim, [found[i] for found in outcomes.values()]) for i, claim in enumerate(CLAIMS)]
    counts = {dataset: Counter(o.verdict for o in found if o) for dataset, found in outcomes.items()}

    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    return environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8")).render(
        results=results,
        no_evidence=NO_EVIDENCE,
        claims=claims,
        scaled_down=any(results.standing(dataset) == SCALED_DOWN for dataset in outcomes),
        tested=[(claim, found) for claim, found in rows if any(found)],
        untested=[claim for claim, found in rows if not any(found)],
        tallies={
            dataset: [(v, count[v]) for v in (REPRODUCED, INCONCLUSIVE, NOT_REPRODUCED) if count[v]]
            for dataset, count in counts.items()
        },
        sections=sections,
        show=show,
    )
