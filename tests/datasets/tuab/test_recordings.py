import shutil
from pathlib import PurePosixPath

import pytest

from rnc.datasets.tuab.recordings import Recording, choose_recordings
from rnc.prepare.archive import Files
from tests.datasets.tuab.corpus import add, noise, overwrite, settings


def chosen(source, **changes):
    """By file: its age, or why it is left out."""
    ages, reasons = {}, {}
    for item in choose_recordings(Files(source), settings(**changes)):
        if isinstance(item, Recording):
            ages[PurePosixPath(item.file).stem] = item.age
        else:
            reasons[PurePosixPath(item.id).stem] = f"damaged: {item.reason}" if item.damaged else item.reason
    return ages | reasons


@pytest.mark.parametrize(
    ("patient_field", "expected"),
    [
        ("aaaaantl F 01-JAN-0000 aaaaantl Age:42", 42),
        ("00007871 F 01-JAN-1988 00007871 Age:23", 23),
        ("aaaaantl F 01-JAN-0000 aaaaantl Age:0", 0),
        ("aaaaantl F 01-JAN-0000 aaaaantl Age:0.0109", 0.0109),
        ("aaaaantl F 01-JAN-0000 aaaaantl Age:999", "age 999 (90 or older)"),
        ("aaaaantl F 01-JAN-0000 aaaaantl Age:240", "impossible age"),
        ("aaaaantl F 01-JAN-0000 aaaaantl Age:", "no age"),
        ("aaaaantl F 01-JAN-0000 aaaaantl Age:-3", "no age"),
        ("aaaaantl F 01-JAN-0000 aaaaantl", "no age"),
        ("00007871 F 01-JAN-1988 00007871", "no age"),
        # Plain EDF+, recorded on 1 January 2012.
        ("7 F 01-JAN-1990 Name", 22),
        ("7 F 02-JAN-1990 Name", 21),
        ("X X X X", "no age"),
    ],
)
def test_the_age_comes_from_the_header(tmp_path, patient_field, expected):
    overwrite(add(tmp_path, "a_s001_t000"), 8, patient_field.ljust(80).encode())
    assert chosen(tmp_path) == {"a_s001_t000": expected}


def test_999_can_stand_for_an_age(tmp_path):
    add(tmp_path, "a_s001_t000", "Age:999")
    assert chosen(tmp_path, age_of_999=92) == {"a_s001_t000": 92}


def test_each_patient_gives_the_first_usable_normal_session(tmp_path):
    corpus = tmp_path / "abnormal/tuh_eeg_abnormal"
    add(corpus, "a_s001_t000", place="edf/train/abnormal/01_tcp_ar")
    add(corpus, "a_s002_t003", "Age:41")
    add(corpus, "a_s010_t000", "Age:45", place="edf/eval/normal/01_tcp_ar")
    cut = add(corpus, "b_s001_t000")
    cut.write_bytes(cut.read_bytes()[:-1])
    add(corpus, "b_s002_t000", "Age:60").with_name("b_s002_t000_date.txt").write_text("2012")
    add(corpus, "00010194_s001_t001", "Age:7", "edf/train/normal/01_tcp_ar/101/00010194/s001_2013_01_09")
    assert chosen(corpus) == {
        "a_s001_t000": "not a normal recording",
        "a_s002_t003": 41,
        "a_s010_t000": "a later recording of the patient",
        "b_s001_t000": "damaged: truncated recording",
        "b_s002_t000": 60,
        "00010194_s001_t001": 7,
    }
    assert chosen(corpus / "edf/train/abnormal/01_tcp_ar") == {"a_s001_t000": "not a normal recording"}


def test_unusable_files_get_their_reason(tmp_path):
    add(tmp_path, "short_s1", signals=noise(seconds=49))
    add(tmp_path, "slow_s1", signals=noise(rate=64), rate=64)
    add(tmp_path, "few_s1", signals=noise(channels=["Cz"]))
    overwrite(add(tmp_path, "twice_s1"), 256, b"EEG CZ-REF      ")
    unitless = add(tmp_path, "unitless_s1")
    unitless.write_bytes(unitless.read_bytes().replace(b"uV      ", b" " * 8))
    overwrite(add(tmp_path, "timeless_s1"), 244, b"0       ")
    unitless.with_name("page.edf").write_text("<html>" * 100)
    unitless.with_name("empty.edf").touch()
    unitless.with_name("link.edf").symlink_to("nowhere")
    unitless.with_name("._fork.edf").touch()
    assert chosen(tmp_path) == {
        "short_s1": "too short",
        "slow_s1": "sampled too slowly for the band-pass",
        "few_s1": "channels are missing",
        "twice_s1": "a channel's name is repeated",
        "unitless_s1": "unknown unit",
        "timeless_s1": "damaged: not a readable EDF file",
        "page": "damaged: not a readable EDF file",
        "empty": "damaged: not a readable EDF file",
        "link": "damaged: unreadable file",
    }


@pytest.mark.parametrize("kind", ["zip", "tar"])
def test_an_archive_reads_like_its_folder(tmp_path, kind):
    add(tmp_path / "corpus", "a_s001_t000")
    cut = add(tmp_path / "corpus", "b_s001_t000")
    cut.write_bytes(cut.read_bytes()[:-1])
    archive = shutil.make_archive(tmp_path / "archive", kind, tmp_path / "corpus")
    assert chosen(archive) == {"a_s001_t000": 40, "b_s001_t000": "damaged: truncated recording"}
