import pytest

from rnc.progress import bars_hidden, hide_bars


@pytest.mark.parametrize(("value", "hidden"), [("1", True), ("", False)])
def test_tqdms_own_variable_hides_the_bars_as_for_all_workers_but_the_first(value, hidden, monkeypatch):
    monkeypatch.setenv("TQDM_DISABLE", value)
    with hide_bars(False):
        assert bars_hidden() == hidden
