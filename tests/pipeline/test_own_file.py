"""A user's own file as a block in params.yaml. The data is generated."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from rnc.store import Store
from tests.pipeline.coverage import recording, uncovered
from tests.pipeline.workspace import Workspace, stages_run

pytestmark = pytest.mark.slow


def test_a_table_reaches_the_report(tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"size": random.uniform(0, 10, 300), "kind": random.choice(["a", "b"], 300)})
    table["price"] = table["size"] + 5 * (table["kind"] == "a")
    table.to_csv(tmp_path / "my sales.csv", sep=";", decimal=",", index=False)
    workspace = Workspace(tmp_path / "project")
    workspace.environment |= recording(tmp_path)
    settings = (
        "datasets.sales.source='../my sales.csv' datasets.sales.target=price run.seeds=[0] "
        "run.setups.sales.studies.controls=[median] run.setups.sales.searched=false "
        "run.rates.l1=0.03 run.rates.rnc=0.03 run.recipe.epochs=10 run.recipe.batch_size=32"
    )
    assert "Used as categories: kind" in workspace.make("repro", "PROFILE=own", f"SET={settings}")
    errors = (
        workspace.results("own").query("dataset == 'sales' and metric == 'mae'").set_index("method").value
    )
    assert max(errors["l1"], errors["rnc(l1)"]) < errors["median"] / 2
    assert uncovered(workspace, "own") == {}


def test_an_edit_of_a_file_that_the_csv_names_is_noticed(tmp_path):
    (tmp_path / "photos").mkdir()
    for n in range(20):
        Image.new("L", (8, 8), 10 * n).save(tmp_path / "photos" / f"{n}.png")
    (tmp_path / "photos.csv").write_text("file,level\n" + "".join(f"{n}.png,{n}\n" for n in range(20)))
    workspace = Workspace(tmp_path / "project")
    block = "{source: ../photos.csv, target: level, input: file, folder: ../photos}"
    workspace.make("profile", "PROFILE=own", f"SET=datasets.photos='{block}' run.studies=[corruption]")
    workspace.run("dvc", "repro", "prepare_private")
    assert stages_run(workspace.run("dvc", "repro", "prepare_private")) == {"survey@own-photos"}
    Image.new("L", (9, 9), 255).save(edited := tmp_path / "photos" / "0.png")
    workspace.run("dvc", "repro", "prepare_private")
    assert Store(workspace.path / "data/own/photos/store.h5").read([0])[0].tobytes() == edited.read_bytes()
