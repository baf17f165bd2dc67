import pytest

from rnc.download.addresses import below, has_password, is_address, shown


@pytest.mark.parametrize("source", ["https://a.example/x", "rsync://a.example/x", "me@a.example:data/x"])
def test_addresses(source):
    assert is_address(source)
    assert not has_password(source)


@pytest.mark.parametrize("source", ["data", "../a b", "/mnt/12:30/x", "~/x.zip", "C:\\data", "./a:b"])
def test_local_paths(source):
    assert not is_address(source)


@pytest.mark.parametrize("password", ["secret", "se@cret", "se/cret", "se#cret", "se?c:ret", "1234"])
def test_passwords_are_found_and_hidden(password):
    address = f"https://me:{password}@a.example:8080/x.zip?key=1#part"
    assert has_password(address)
    assert shown(address) == "https://a.example:8080/x.zip"


def test_a_port_is_no_password():
    assert not has_password("http://a.example:8080/@me/x")
    assert shown("http://token@a.example:8080/@me/x") == "http://a.example:8080/@me/x"


def test_a_file_below_a_folder_keeps_the_query():
    assert below("https://a.example/x/?key=1", "a b.zip") == "https://a.example/x/a%20b.zip?key=1"
