import csv
import shutil
import zipfile

import numpy as np
import pytest
from pydantic import ValidationError

from rnc.datasets._drawing import scene
from rnc.datasets.skyfinder.miniature import generate
from rnc.datasets.skyfinder.reader import read
from rnc.datasets.skyfinder.settings import Settings
from rnc.errors import UserError
from tests.datasets.preparing import prepared

THREE = Settings(cameras=(1093, 4795, 8438))
ONE = Settings(cameras=(858,))
TABLE = "complete_table_with_mcr.csv"
NAME = "20130101_101628.jpg"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    generate(folder := tmp_path_factory.mktemp("sky"), 120, 0)
    return folder


@pytest.fixture(scope="module")
def table(source):
    with (source / TABLE).open() as file:
        return {f"{row['CamId']}/{row['Filename']}": row for row in csv.DictReader(file)}


def one_frame(folder, table, inner=NAME):
    with zipfile.ZipFile(folder / "858.zip", "w") as archive:
        archive.writestr(inner, scene(0, 858, np.random.default_rng(0)))
    (folder / "labels.csv").write_bytes(table.encode() if isinstance(table, str) else table)
    return folder


def test_labels_days_and_dirt_match_the_table(source, table, tmp_path):
    result = prepared(read(source, THREE), tmp_path)
    rows = [table[id_] for id_ in result.store.ids]
    assert (len(rows), len(rows[0])) == (120, 87)
    assert result.store.labels[:, 0].tolist() == [float(row["TempM"]) for row in rows]
    local_days = ["{CamId}/{Year}-{Month:0>2}-{Day:0>2}".format(**row) for row in rows]
    assert list(result.store.group("day")) == local_days
    assert any(row["Filename"][6:8] != row["Day"].zfill(2) for row in rows)
    assert result.reasons == {"no temperature": 3, "truncated image": 2, "in the table, but has no image": 1}


def test_splits_share_every_camera_and_no_day(source, tmp_path):
    groups = prepared(read(source, THREE), tmp_path).card["groups"]
    assert list(groups["camera"].values()) == [3] * 6
    assert list(groups["day"].values())[3:] == [0] * 3


def test_a_cameras_split_depends_on_the_seed_and_not_on_other_cameras(source):
    def splits(**given):
        return {job.id: job.details.split for job in read(source, THREE.model_copy(update=given)).jobs}

    assert splits(cameras=(4795,)).items() < splits().items()
    assert splits(split_seed=1) != splits()


@pytest.mark.parametrize(("window", "hours"), [((10, 12), {10, 11, 12}), ((22, 1), {22, 23, 0, 1})])
def test_the_hours_are_local(source, table, window, hours):
    expected = [job.id for job in read(source, THREE).jobs if int(table[job.id]["Hour"]) in hours]
    assert [job.id for job in read(source, THREE.model_copy(update={"hours": window})).jobs] == expected


def test_unpacked_zips_give_the_same_store(source, tmp_path):
    copy = shutil.copytree(source, tmp_path / "copy")
    expected = prepared(read(source, THREE), tmp_path / "packed").store.digest
    for path in copy.glob("*.zip"):
        shutil.unpack_archive(path, copy)
    both = prepared(read(copy, THREE), tmp_path / "both")
    for path in copy.glob("*.zip"):
        path.unlink()
    assert prepared(read(copy, THREE), tmp_path / "unpacked").store.digest == both.store.digest == expected
    assert both.reasons["second copy"] == 125


@pytest.mark.parametrize("inner", [NAME, f"2013/{NAME}", f"images\\858\\{NAME}"])
def test_the_camera_is_the_zips_name(tmp_path, inner):
    one_frame(tmp_path, f"Filename,CamId,TempM\n{NAME},858,-3.5\n{NAME},75,20\n", inner)
    for source, table in ((tmp_path, ONE.table), (tmp_path / "858.zip", str(tmp_path / "labels.csv"))):
        (job,) = read(source, ONE.model_copy(update={"table": table})).jobs
        assert (job.id, job.details.label) == (f"858/{NAME}", -3.5)


@pytest.mark.parametrize("cells", [["-9999"], ["-9999.0"], [""], ["NaN"], ["inf"], ["1", "2", "1"]])
def test_no_single_reading_is_no_label(tmp_path, cells):
    one_frame(tmp_path, "Filename,CamId,TempM\n" + "".join(f"{NAME},858,{cell}\n" for cell in cells))
    reading = read(tmp_path, ONE)
    assert (reading.jobs, [left.reason for left in reading.left_out]) == ([], ["no temperature"])


@pytest.mark.parametrize(
    "table",
    [
        f'\ufeffTempM,CamId,Filename\r\n\r\n"-3.5", 858.0 ,{NAME}\r\n,,\r\n',
        f"Filename,CamId,TempM,Metar\n{NAME},858,-3.5,3\xb0C\n".encode("latin-1"),
        f"Filename,CamId,TempM\n{NAME},858,-3.5\n{NAME},858,-3.50",
        f"FILENAME;CAMID;TEMPM\n{NAME};858;-3.5\n",
        f"Filename\tCamId\ttempm\tTempM\n{NAME}\t858\t1\t-3.5\n",
    ],
)
def test_tables_as_they_get_saved(tmp_path, table):
    assert [job.details.label for job in read(one_frame(tmp_path, table), ONE).jobs] == [-3.5]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (f"Filename;CamId;TempM\n{NAME};858;1,5\n", "line 2: TempM is '1,5'"),
        (f"Filename,CamId,TempI\n{NAME},858,1\n", "names TempM"),
        (f'Filename,CamId,TempM\n{NAME},858,"3,5"\n', "line 2: TempM is '3,5'"),
        (f"Filename,CamId,TempM\n{NAME},858,3,5\n", "line 2: it has 4 cells"),
        (f"Filename,CamId,TempM,TempI\n{NAME},858,1", "line 2: it has 3 cells"),
        (f"Filename,CamId,TempM\n{NAME},75,1\n", r"no rows for the cameras \[858\]"),
        ("", "must be a UTF-8 CSV"),
    ],
)
def test_a_table_that_cannot_be_trusted_says_where(tmp_path, table, message):
    with pytest.raises(UserError, match=message):
        read(one_frame(tmp_path, table), ONE)


def test_settings_that_the_source_cannot_meet(tmp_path):
    one_frame(tmp_path, f"Filename,CamId,TempM\n{NAME},858,1\n")
    with pytest.raises(UserError, match=r"no frames for the cameras \[75\]; it has \[858\]"):
        read(tmp_path, Settings(cameras=(75, 858)))
    with pytest.raises(UserError, match="needs the column Hour"):
        read(tmp_path, Settings(cameras=(858,), hours=(10, 12)))
    with pytest.raises(ValidationError, match="less than 1"):
        Settings(val_share=0.5, test_share=0.5)
    assert len(set(Settings().cameras)) == 53


def test_frames_that_show_their_label_are_kept_only_when_asked(tmp_path):
    one_frame(tmp_path, f"Filename,CamId,TempM\n{NAME},19834,5\n")
    (tmp_path / "858.zip").rename(tmp_path / "19834.zip")
    reading = read(tmp_path, Settings(cameras=[19834]))
    assert not reading.jobs
    assert [item.reason for item in reading.left_out] == ["temperature printed on the frame"]
    assert len(read(tmp_path, Settings(cameras=[19834], keep_printed_labels=True)).jobs) == 1


def test_the_real_frames(sample_data, tmp_path):
    result = prepared(read(sample_data / "skyfinder", THREE), tmp_path)
    assert len(result.store) == 2604
    assert result.reasons == {"truncated image": 47, "no temperature": 4}
    assert (result.store.labels.min(), result.store.labels.max()) == (-12.0, 38.9)
