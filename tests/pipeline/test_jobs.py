"""Which job files a change reaches. DVC reruns a stage when its job file or an input changes."""

import copy
import re
from functools import reduce

import pytest

from rnc.errors import UserError
from rnc.tracking.tracker import flattened
from stages.graph import libraries
from stages.graph.code import code_checksums
from stages.graph.files import PARAMS, checked_layout, load_yaml, runs_text
from stages.graph.slots import slot_environments
from stages.lineage import lineage
from stages.plan import jobs
from tests.pipeline.workspace import ROOT

VALUES = load_yaml(ROOT / PARAMS)
SKY = "run.setups.skyfinder"
NETWORKS = {"search", "train", "heads"}
COMPUTING = {*NETWORKS, "recipe", "evaluate"}


@pytest.fixture(autouse=True)
def in_the_project(monkeypatch):
    monkeypatch.chdir(ROOT)


def layout(settings):
    values = copy.deepcopy(VALUES)
    for key, value in settings.items():
        *parents, last = key.split(".")
        reduce(lambda block, name: block.setdefault(name, {}), parents, values)[last] = value
    return checked_layout(values)


def planned(settings):
    return jobs(layout(settings))


def changed(before, after):
    return [job for path, job in before.items() if after[path] != job]


def kinds(found):
    return {job.stage for job in found}


@pytest.mark.parametrize(
    ("key", "fewer"),
    [
        ("run.datasets", ["skyfinder"]),
        ("run.datasets", ["agedb"]),
        (f"{SKY}.studies.methods", ["lde"]),
        ("run.setups.agedb.studies.ablation", ["tau=0.5"]),
    ],
)
def test_adding_a_dataset_or_a_method_changes_no_network(key, fewer):
    before, after = planned({key: fewer}), planned({})
    assert len(after) > len(before)
    assert kinds(changed(before, after)) <= {"evaluate", "report"}


def test_adding_a_seed_changes_no_network():
    assert kinds(changed(planned({}), planned({"run.seeds": [0, 1]}))) == {"evaluate", "report"}


def test_adding_a_head_trains_no_encoder_again_and_refits_only_the_heads_beside_it():
    found = changed(planned({f"{SKY}.studies.heads": ["l1"]}), planned({}))
    assert [job.title for job in found if job.stage in NETWORKS] == ["skyfinder rnc-seed0-heads"]


@pytest.mark.parametrize(
    ("library", "expected"),
    [
        ("torch", COMPUTING),
        ("scikit-image", {"evaluate"}),
        ("mne", {"prepare"}),
        ("Jinja2", {"report"}),
        ("mlflow", set()),
        ("tqdm", set()),
        ("pytest", set()),
    ],
)
def test_a_new_pin_reaches_only_the_stages_that_compute_with_it(library, expected, tmp_path, monkeypatch):
    before, pins = planned({}), libraries.REQUIREMENTS.read_text()
    assert f"\n{library}==" in pins
    monkeypatch.setattr(libraries, "REQUIREMENTS", tmp_path / "requirements.txt")
    libraries.REQUIREMENTS.write_text(re.sub(rf"(?m)^{library}==[\d.]+", r"\g<0>+cpu", pins))
    assert planned({}) == before
    libraries.REQUIREMENTS.write_text(pins.replace(f"\n{library}==", f"\n{library}==1."))
    assert kinds(changed(before, planned({}))) == expected


def test_a_library_without_a_pin_counts_with_its_installed_version():
    assert libraries.versions_of(["yaml", "json", "absent"], {}) == {
        "pyyaml": libraries.read_pins()["pyyaml"]
    }


@pytest.mark.slow
def test_every_number_and_switch_in_the_settings_reaches_the_stages_that_it_sets():
    base = {"run.datasets": ["skyfinder"], "run.studies": ["heads", "methods", "corruption"]}
    base |= {f"{SKY}.studies": {"heads": ["huber"], "methods": ["rnc_plus"], "corruption": ["l1"]}}
    before, values = planned(base), flattened(layout(base).params.model_dump(include={"loss", "run"}))
    reached = {
        "loss.": {"train"},
        "run.recipe.": {"search", "train"},
        "run.rates.rnc": {"train"},
        "run.heads.": {"heads"},
        "run.search.": {"search"},
        "run.threads": COMPUTING,
        "run.generated_samples": {"generate"},
        "run.corruption_samples": {"evaluate"},
        "run.paper_protocol": set(),
        f"{SKY}.prepare.": {"prepare"},
        f"{SKY}.views.": NETWORKS,
        f"{SKY}.labels.": NETWORKS,
        f"{SKY}.searched": {"train"},
    }
    for key, value in values.items():
        is_elsewhere = re.match(r"run\.(rates\.(?!rnc$)|weights\.|setups\.(?!skyfinder\.))", key)
        if is_elsewhere or not isinstance(value, int | float):
            continue
        try:
            after = planned(base | {key: not value if isinstance(value, bool) else value + 1})
        except UserError:  # A share.
            after = planned(base | {key: value / 2 or 0.5})
        found = kinds(changed(before, after)) - {"report"}
        expected = [stages for prefix, stages in reached.items() if key.startswith(prefix)]
        assert found == (expected[0] if expected else found or "some stage"), key


def test_training_follows_no_code_that_only_plans_reads_sources_or_reports():
    others = ("rnc/report/", "rnc/plan/", "rnc/cli/", "rnc/datasets/", "stages/graph/")
    followed = {name for job in planned({}).values() if job.stage in COMPUTING for name in job.code}
    assert "rnc/training/loop.py" in followed
    assert {name for name in followed if name.startswith(others)} == set()


def test_a_new_file_for_a_head_method_or_dataset_is_part_of_no_job():
    whole = {name for stage in layout({}).stages() for name in stage.named if name.endswith(".*")}
    assert whole & {f"rnc.{part}.*" for part in ("heads", "objectives", "datasets")} == set()


def test_a_module_that_is_named_wrongly_is_refused_not_left_out():
    with pytest.raises(UserError, match="absent"):
        code_checksums(["rnc.encoders.absent"])


NASTY = "a; touch $(b) `c` ${d} 'e' ../f\n"


def test_names_from_data_reach_no_command_line_or_path():
    groups = {"groups": {NASTY: [NASTY]}}
    transfer = {"there": {"source": "skyfinder", "source_selection": groups, "selection": groups}}
    listed = load_yaml(runs_text(layout({f"{SKY}.studies.transfer": transfer})))
    del listed["profile"]
    words = [
        word for group in listed.values() for key, paths in group.items() for word in (key, *paths.values())
    ]
    assert any("touch" in word for word in words)
    assert [word for word in words if not re.fullmatch(r"[\w.-]+(/[\w-][\w.-]*)*", word)] == []


def test_a_dataset_name_that_would_reach_a_command_line_is_refused():
    with pytest.raises(UserError, match="should match pattern"):
        layout({"datasets.a; touch b": {"source": "a.csv", "target": "y"}})


def test_provenance_shows_an_address_without_its_token():
    options = {"source": "https://me@example.org/a.zip?token=secret", "target": "Sold?"}
    origin = {"paths": {"out": "store.h5"}, "settings": {"options": options}}
    shown = lineage({"prepare": origin})["stages"]["prepare"]["settings"]["options"]
    assert shown == {"source": "https://example.org/a.zip", "target": "Sold?"}


@pytest.mark.parametrize("key", ["run.profile", f"{SKY}.encoder"])
def test_a_name_that_would_reach_a_command_line_is_refused(key):
    with pytest.raises(UserError, match=key):
        layout({key: NASTY})


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, ["0", "1", "0"]),
        ({"CUDA_VISIBLE_DEVICES": "4,GPU-ab"}, ["4", "GPU-ab", "4"]),
        ({"CUDA_VISIBLE_DEVICES": ""}, ["", "", ""]),
        ({"RNC_LAUNCHER": "torchrun"}, [None, None, None]),
    ],
)
def test_jobs_take_the_gpus_in_turn(variables, expected, tmp_path, monkeypatch):
    """A stand-in for torch reports two GPUs."""
    (tmp_path / "torch.py").write_text("class cuda:\n    device_count = lambda: 2\n")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    for name, value in {"PYTHONPATH": str(tmp_path), **variables}.items():
        monkeypatch.setenv(name, value)
    assert [slot.get("CUDA_VISIBLE_DEVICES") for slot in slot_environments(3)] == expected
