import pytest

from tests.stores import signal_store


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    return signal_store(tmp_path_factory.mktemp("signals") / "s.h5", n=300)
