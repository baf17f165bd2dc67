import subprocess
from pathlib import Path

import pytest

from rnc.download.addresses import is_address
from rnc.errors import UserError
from rnc.plan.protocol import paper_protocol
from stages import plan
from stages.graph.files import PARAMS, RUNS, checked_layout, load_yaml, runs_text

ROOT = Path(__file__).parents[2]


def test_the_committed_files_are_the_smoke_profile_with_no_local_paths():
    def committed(name):
        return subprocess.check_output(["git", "show", f"HEAD:{name}"], cwd=ROOT, text=True)

    layout = checked_layout(values := load_yaml(committed(PARAMS)))
    assert values["run"].items() >= {"profile": "smoke", **values["profiles"]["smoke"]}.items()
    assert all(is_address(dataset["source"]) for dataset in values["datasets"].values())
    assert committed(RUNS) == runs_text(layout)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("loss.tua=1", r"loss\.tua: .* Did you mean 'tau'"),
        ("lose.tau=1", r"lose: .* Did you mean 'loss'"),
        ("loss.tau=-1", r"loss\.tau: It should be greater than 0, not -1"),
        ("loss.tau=.nan", r"loss\.tau: It should be a finite"),
        ("loss.tau=0,5", r"loss\.tau: It should be a valid number"),
        ("loss.tau.x=1", r"loss\.tau holds a value"),
        ("loss.similarity=cos", r"loss\.similarity: .*'cosine'"),
        ("loss.tau", "key=value"),
        ("run.recipe.epoch=3", r"run\.recipe\.epoch: .* 'epochs'"),
        ("run.datasets=[skyfnder]", r"run\.datasets: .* 'skyfinder'"),
        ("run.studies=[head]", r"run\.studies: .* 'heads'"),
        ("run.seeds=[1,1]", r"run\.seeds: .* only once"),
        ("run.weights={}", r"run\.rates\.ranksim turns off .* Set run\.weights\.ranksim"),
        ("run.rates.rcn=0.1", r"run\.rates\.rcn: .* 'rnc'"),
        ("run.setups.agedb.encoder=resnet19", r"agedb\.encoder: .* 'resnet1"),
        ("run.setups.agedb.studies.heads=[hubber]", r"agedb\.studies\.heads: .* 'huber'"),
        ("run.setups.agedb.studies.ablation=[tau=0]", r"agedb\.studies\.ablation: tau: .* greater than 0"),
        ("datasets.skyfinder.sorce=x", r"datasets\.skyfinder\.sorce: .* 'source'"),
        ("datasets.skyfinder.cameras=[65]", r"cameras would be ignored, because run\.setups\.skyfinder"),
        ("datasets.agedb.source=https://me:secret@example.org/a.zip", "holds a password"),
    ],
)
def test_a_wrong_setting_is_named_and_nothing_is_written(layout_of, override, message):
    before = PARAMS.read_bytes()
    with pytest.raises(UserError, match=message):
        layout_of("smoke", override)
    assert PARAMS.read_bytes() == before


def test_switching_there_and_back_keeps_the_file(layout_of):
    layout_of("smoke")
    before = PARAMS.read_bytes()
    assert layout_of("paper", "run.recipe.weight_decay=1e-5").params.run.recipe.weight_decay == 1e-5
    layout_of("smoke")
    assert PARAMS.read_bytes() == before


@pytest.mark.parametrize(
    ("block", "advice"), [("\n  smoke:", "make profile PROFILE=smoke"), ("\nrun:", "Run `make profile`")]
)
def test_an_edit_that_would_be_ignored_stops_the_plan(layout_of, block, advice):
    layout_of("smoke")
    head, _, tail = PARAMS.read_text().partition(block)
    PARAMS.write_text(head + block + tail.replace("seeds: [0]", "seeds: [0, 1]", 1))
    with pytest.raises(UserError, match=advice):
        plan.main()
    assert not Path("outputs").exists()


@pytest.mark.parametrize(
    ("profile", "override", "expected"),
    [
        ("paper", "datasets.agedb.source=faces", ["agedb"]),
        ("paper", "loss.tau=2.5", []),
        ("paper", "run.setups.agedb.views.size=64", []),
        ("paper", "run.recipe.epochs=5", []),
        ("paper", "profiles.paper.recipe.epochs=5", []),
        ("smoke", "loss.tau=2", []),
    ],
)
def test_only_the_papers_protocol_stands_beside_published_numbers(layout_of, profile, override, expected):
    layout = layout_of(profile, "loss.tau=2", "run.datasets=[agedb]", "run.studies=[heads]", override)
    assert paper_protocol(layout.params) == expected
