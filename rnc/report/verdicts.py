"""What a run's numbers say about each of the paper's claims."""

from dataclasses import dataclass

from rnc.report.claims import CLAIMS, Claim, Term
from rnc.report.contrasts import Difference, measure
from rnc.report.names import DATASETS
from rnc.report.published import ONLY_ON
from rnc.report.results import Arm, Results
from rnc.report.table import Block, Column, Table

REPRODUCED, NOT_REPRODUCED, INCONCLUSIVE = "reproduced", "not reproduced", "inconclusive"
NO_VERDICT = "no verdict"


@dataclass(frozen=True)
class Outcome:
    difference: Difference
    verdict: str
    # What the contrast ran over on this dataset, and what limits the verdict.
    remark: str


def judge(results: Results, claim: Claim, dataset: str) -> Outcome | None:
    """The claim's outcome on the terms that were run; None if there are none."""

    def arms(term: Term) -> dict[Arm, float]:
        return {Arm(claim.study, dataset, *key): weight for key, weight in term.weights.items()}

    terms = [
        t for t in claim.terms(results.settings(claim.study, dataset)) if all(map(results.runs, arms(t)))
    ]
    contrast: dict[Arm, float] = {}
    for term in terms:
        for arm, weight in arms(term).items():
            contrast[arm] = contrast.get(arm, 0) + weight / len(terms)
    if not contrast or not (difference := measure(results, contrast, claim.metric)):
        return None

    remarks = [", ".join(term.name for term in terms if term.name)]
    if results.info[dataset].generated:
        return Outcome(difference, NO_VERDICT, remarks[0])
    if (paper_dataset := ONLY_ON.get(claim.study, dataset)) != dataset:
        remarks.append(f"the paper used {DATASETS[paper_dataset]}")
    if difference.seeds == 1:
        remarks.append("one seed cannot show the spread over seeds")
    elif not difference.interval:
        remarks.append("too few shared test groups for an interval")
    verdict = {claim.expected: REPRODUCED, -claim.expected: NOT_REPRODUCED, 0: INCONCLUSIVE}[difference.sign]
    return Outcome(difference, verdict, "; ".join(filter(None, remarks)))


def claims_table(results: Results) -> Table:
    blocks = [
        Block(
            [
                [claim.statement, claim.contrast, outcome.difference, outcome.verdict, outcome.remark]
                for claim in CLAIMS
                if (outcome := judge(results, claim, dataset))
            ],
            (results.label(dataset), results.standing(dataset)),
        )
        for dataset in results.datasets()
    ]
    columns = [Column(heading) for heading in ("Claim", "Contrast", "Difference", "Verdict", "Remark")]
    about = (
        "A claim is reproduced when the interval excludes zero in the paper's direction, not reproduced "
        "when it does so in the other, and inconclusive otherwise."
    )
    return Table("claims", "The paper's claims", about, columns, blocks, ("Dataset", "Standing"))
