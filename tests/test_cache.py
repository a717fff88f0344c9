"""The cache of compiled code: private, and never the cause of a wrong result."""

import os
import stat
import subprocess
import sys

import numpy as np
import pytest

import sbmlkit
from sbmlkit.cache import load_code, save_code

posix = pytest.mark.skipif(os.name != "posix", reason="file modes are POSIX's")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    sbmlkit.timecourse("A -> ; A\nA = 1", [1], "compiled")  # the integrator comes from the usual cache
    monkeypatch.setenv("SBMLKIT_CACHE", str(tmp_path))
    monkeypatch.setattr("sbmlkit.engines.compiled.system.RUNS_BEFORE_COMPILING", 0)  # else it is interpreted
    return tmp_path / f"compiled-{sbmlkit.__version__}"


def decayed(rate, comment=""):
    """The comment makes the text new to this process, but leaves the code the same."""
    model = f'A -> ; {rate} * A\nA = 1\nA is "{comment}"'
    return sbmlkit.timecourse(model, [1], "compiled")["A"].item()


def test_an_edited_model_gets_its_own_code_and_an_equal_one_the_stored_code(cache):
    assert decayed(0.25) == pytest.approx(np.exp(-0.25))
    stored = {entry: entry.stat().st_ino for entry in cache.iterdir()}

    assert decayed(0.25, "again") == pytest.approx(np.exp(-0.25))
    assert {entry: entry.stat().st_ino for entry in cache.iterdir()} == stored != {}
    assert decayed(0.26) == pytest.approx(np.exp(-0.26))


@pytest.mark.parametrize("damage", ["emptied", "cut", "flipped", "swapped"])
def test_a_damaged_entry_is_compiled_again(cache, damage):
    decayed(2.5, damage)
    (other,) = cache.iterdir()
    decayed(1.5, damage)
    (entry,) = set(cache.iterdir()) - {other}
    whole = entry.read_bytes()
    flipped = whole[:200] + bytes([whole[200] ^ 1]) + whole[201:]
    entry.write_bytes(
        {"emptied": b"", "cut": whole[:99], "flipped": flipped, "swapped": other.read_bytes()}[damage]
    )

    assert decayed(1.5, f"after being {damage}") == pytest.approx(np.exp(-1.5))
    assert entry.read_bytes() == whole


def test_a_new_version_does_not_take_an_old_ones_code(cache, monkeypatch):
    save_code("key", b"old")
    monkeypatch.setattr("sbmlkit.cache.__version__", "99")

    assert load_code("key") is None


@posix
def test_the_cache_is_private_and_one_that_others_can_write_to_is_not_used(cache):
    save_code("key", b"code")
    assert stat.S_IMODE(cache.stat().st_mode) == 0o700

    cache.chmod(0o777)

    assert load_code("key") is None
    assert decayed(0.75) == pytest.approx(np.exp(-0.75))
    assert len(list(cache.iterdir())) == 1


def test_a_cache_that_cannot_be_made_only_costs_time(cache):
    cache.write_text("a file")

    assert decayed(0.85) == pytest.approx(np.exp(-0.85))


RACE = """
import sys
from sbmlkit.cache import load_code, save_code
sys.stdin.read()
for _ in range(150):
    save_code("key", sys.argv[1].encode() * 200_000)
    code = load_code("key")
    assert len(code) == 200_000 and code == code[:1] * 200_000
"""


def test_racing_processes_always_read_a_whole_entry(tmp_path, monkeypatch):
    monkeypatch.setenv("SBMLKIT_CACHE", str(tmp_path))
    racers = [subprocess.Popen([sys.executable, "-c", RACE, mark], stdin=subprocess.PIPE) for mark in "abcd"]
    for racer in racers:
        racer.stdin.close()

    assert [racer.wait() for racer in racers] == [0] * 4
    assert len(list((tmp_path / f"compiled-{sbmlkit.__version__}").iterdir())) == 1
