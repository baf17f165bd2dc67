"""One forced run of the whole smoke profile. Its data is generated, so none of this bears on the paper."""

import math
from typing import get_args

import pytest
import torch

from rnc.datasets.settings import built_in_datasets
from rnc.evaluation.entries import Study
from rnc.store import Store
from rnc.subset import Selection
from rnc.training.encoder import assemble
from rnc.training.loop import train_epochs
from stages.graph.activate import activate
from stages.graph.files import PARAMS, checked_layout, load_yaml
from tests.pipeline.coverage import recording, uncovered
from tests.pipeline.workspace import Workspace, stages_run

pytestmark = pytest.mark.slow

DATASETS = built_in_datasets()


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("smoke"))
    workspace.environment |= recording(tmp_path_factory.mktemp("records"))
    workspace.make("profile", "PROFILE=smoke")
    workspace.run("dvc", "repro", "--force")
    return workspace


def errors(smoke, dataset):
    rows = smoke.results().query("dataset == @dataset and metric in ('mae', 'angular')")
    return rows.set_index(["study", "method", "setting"])["value"]


@pytest.mark.parametrize("dataset", DATASETS)
def test_rnc_beats_the_median_and_the_untrained_encoder(smoke, dataset):
    controls = errors(smoke, dataset)["controls"].droplevel("setting")
    assert controls["rnc(l1)"] < 0.8 * min(controls["median"], controls["untrained(l1)"])


@pytest.mark.parametrize("dataset", ["agedb", "mpiifacegaze", "skyfinder"])
def test_every_method_beats_the_untrained_encoder(smoke, dataset):
    rows = errors(smoke, dataset)
    compared = rows[rows.index.isin(["heads", "methods", "ablation"], level="study")]
    compared = compared.drop(("methods", "dino(l1)", "probe"), errors="ignore")  # See the next test.
    assert len(compared) > 2
    assert compared[compared >= rows["controls", "untrained(l1)", "default"]].to_dict() == {}


def test_dinos_frozen_features_beat_untrained_ones_on_validation(smoke):
    """On the few test faces, its lead is smaller than what another processor's rounding changes."""
    kept = {run.info.run_name: run.data.metrics.get("l1/kept_val_error") for run in smoke.mlflow_runs()[1]}
    assert kept["mpiifacegaze dino-seed0-heads"] < 0.95 * kept["mpiifacegaze untrained-seed0-heads"]


def test_every_study_table_and_figure_is_written_and_marked_as_generated(smoke):
    results, folder = smoke.results(), smoke.path / "results/smoke"
    assert list(results) == ["study", "dataset", "method", "setting", "seed", "metric", "value"]
    assert set(results.study) == set(get_args(Study))
    assert results.value.map(math.isfinite).all()
    assert results.query("study == 'heads' and dataset == 'skyfinder'").method.nunique() == 14
    tables = list(folder.glob("tables/*"))
    assert len(tables) == 3 * 15
    assert len(list(folder.glob("figures/*"))) == 2 * 8
    for file in [*tables, *folder.glob("cards/*/card.md"), folder / "metrics.json", folder / "report.html"]:
        assert "generated" in file.read_text().lower(), file


def test_mlflow_has_every_run_with_its_origin(smoke):
    client, runs = smoke.mlflow_runs()
    by_name = {run.info.run_name: run for run in runs}
    commit = smoke.run("git", "rev-parse", "HEAD").strip()
    for run in runs:
        tags = run.data.tags
        assert (run.info.status, tags["data"], tags["mlflow.source.git.commit"]) == (
            "FINISHED",
            "generated",
            commit,
        )
    models = smoke.path.glob("outputs/smoke/models/*/*")
    assert {f"{model.parent.name} {model.name}" for model in models} < by_name.keys()
    measured = smoke.results().itertuples()
    assert {f"{row.dataset} {row.study}: {row.method} seed{row.seed}" for row in measured} < by_name.keys()

    rnc = by_name["skyfinder rnc-seed0"]
    assert rnc.data.tags["data.hash"] == Store(smoke.path / "data/smoke/skyfinder/store.h5").digest
    assert rnc.data.metrics["lower_bound"] < rnc.data.metrics["loss"] < rnc.data.metrics["collapsed"]
    assert "val_probe_error" in rnc.data.metrics
    assert len(client.get_metric_history(rnc.info.run_id, "loss")) == int(rnc.data.params["recipe.epochs"])
    tables = client.list_artifacts(by_name["summary"].info.run_id, "tables")
    assert "tables/heads.md" in {artifact.path for artifact in tables}


def test_the_graph_covers_all_that_each_stage_imported_and_read(smoke):
    assert uncovered(smoke) == {}


def test_every_row_of_the_results_has_its_origin(smoke):
    traced = smoke.json("results/smoke/provenance.json")["results"]
    columns = ["study", "dataset", "method", "seed"]
    rows = set(smoke.results()[columns].itertuples(index=False, name=None))
    assert rows == {tuple(result[column] for column in columns) for result in traced}
    transfer = next(r for r in traced if r["setting"] == "imdb_wiki_to_agedb:probe")
    assert {"prepare-agedb", "prepare-imdb_wiki"} < set(transfer["stages"])


def test_a_second_run_recomputes_nothing(smoke):
    assert stages_run(smoke.make("repro")) == set()


def test_dvc_shows_the_plots(smoke):
    smoke.run("dvc", "plots", "show")
    assert "RnC(L1)" in (smoke.path / "dvc_plots/index.html").read_text()


def test_preview_lists_the_runs_and_a_time(smoke):
    output = smoke.make("preview")
    assert "skyfinder: prepared" in output
    assert "rate searched" in output
    assert "takes about" in output


def test_each_configuration_of_the_paper_takes_a_step_on_the_miniatures(smoke, tmp_path, monkeypatch):
    """With the paper's encoders, objectives and bins, on small views and batches."""
    (tmp_path / PARAMS).write_bytes((smoke.path / PARAMS).read_bytes())
    monkeypatch.chdir(tmp_path)
    activate("paper", ["run.seeds=[0]"])
    stores = {name: Store(smoke.path / f"data/smoke/{name}/store.h5") for name in DATASETS}
    distinct = {}
    for network in checked_layout(load_yaml(PARAMS)).plan.trained:
        task, size = network.run.task, 256 if network.dataset == "tuab" else 32
        selection = Selection(train_size=4, held_out=task.selection.held_out)
        task = task.model_copy(
            update={"selection": selection, "views": task.views.model_copy(update={"size": size})}
        )
        run = network.run.model_copy(update={"task": task, "precision": "float32"})
        distinct[network.dataset, run.model_dump_json(exclude={"recipe"})] = run
    assert len(distinct) > 60
    for (dataset, description), run in distinct.items():
        objective, batches = assemble(run, stores[dataset], None, torch.device("cpu"))
        assert math.isfinite(next(train_epochs(objective, batches, run.recipe, 0.01, ""))["loss"]), (
            description
        )
