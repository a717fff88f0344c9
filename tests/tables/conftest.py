import pytest


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    """Draft sample sheets go to the working folder."""
    monkeypatch.chdir(tmp_path)
