import pytest

from rnc.errors import UserError
from rnc.evaluation.entries import Entry
from stages.graph.code import code_checksums

LISTED = "run.setups.tuab.studies.methods=[rnc_plus,l1_plus]"


def by_subject(layout):
    return {(stage.module, *stage.subject): stage for stage in layout.stages()}


@pytest.mark.parametrize(("profile", "budget"), [("smoke", "cpu"), ("paper", "gpu")])
def test_listing_it_adds_its_runs_and_changes_no_other_training(layout_of, profile, budget):
    before = by_subject(layout_of(profile, "run.seeds=[3]"))
    after = by_subject(layout_of(profile, "run.seeds=[3]", LISTED))
    added = sorted(after.keys() - before.keys())
    assert added == [("recipe", "tuab", "l1_plus-seed3"), ("recipe", "tuab", "rnc_plus-seed3")]
    assert {key[0] for key in before.keys() & after.keys() if before[key] != after[key]} == {"evaluate"}
    requests = [after[key].settings["request"] for key in added]
    assert [(r["objective"], r["seed"], r["budget"]) for r in requests] == [
        ("l1", 3, budget),
        ("rnc", 3, budget),
    ]
    entries = map(Entry.model_validate, after["evaluate", "tuab", "scores"].settings["entries"])
    assert {(e.model, e.head) for e in entries if e.method == "rnc_plus"} == {("rnc_plus-seed3", None)}


def test_its_stage_follows_the_setups_wishes_and_the_recipes_code(layout_of):
    layout = layout_of("smoke", "run.setups.skyfinder.plus.epochs=7")
    stage = by_subject(layout)["recipe", "skyfinder", "rnc_plus-seed0"]
    assert stage.settings["request"]["epochs"] == 7
    assert {"rnc/recipes/image.py", "rnc/heads/neighbours.py"} <= code_checksums(stage.named).keys()


def test_a_mistyped_name_is_corrected(layout_of):
    with pytest.raises(UserError, match="Did you mean 'rnc_plus'"):
        layout_of("smoke", "run.setups.tuab.studies.methods=[rncplus]")


def test_a_setup_may_name_a_pretrained_encoder(layout_of):
    layout = layout_of("sample", "run.setups.skyfinder.encoder=timm/resnet18")
    stage = by_subject(layout)["train", "skyfinder", "rnc-seed0"]
    assert "rnc/encoders/_timm.py" in code_checksums(stage.named)
