"""The real commands, stopped in mid-run, end with the result of an unbroken run."""

import contextlib
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
import xarray as xr

import sbmlkit

resource = pytest.importorskip("resource")

COMMANDS = {
    "fit": ["fit", "cell-cycle", "--starts", "16", "--optimizer", "lm", "--max-iterations", "15"],
    "adapt": ["adapt", "toy", "--samples", "1000", "--segments", "10"],
    "bounds": ["bounds", "cell-cycle", "--starts", "1"],
}


def start(arguments, **options):
    command = [sys.executable, "-m", "sbmlkit", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)


def checkpoints(out):
    return {file: file.stat().st_ino for file in out.glob(".checkpoints/*.npz")}


def signalled(number, workers):
    """Ctrl-C reaches the whole process group. SIGKILL is aimed at the parent, whose workers must then end."""

    def stop(arguments, out):
        before = len(checkpoints(out))
        # A test run in the background ignores Ctrl-C, and its children would inherit that.
        listen = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
        process = start([*arguments, "--workers", workers], start_new_session=True, preexec_fn=listen)
        while len(checkpoints(out)) <= before and process.poll() is None:
            time.sleep(0.002)
        children = psutil.Process(process.pid).children(recursive=True)
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
        printed = process.communicate(timeout=60)[0]  # returns once the workers have closed the pipe too
        for child in psutil.wait_procs(children, timeout=1)[1]:
            with contextlib.suppress(psutil.NoSuchProcess):
                assert child.status() == psutil.STATUS_ZOMBIE
        return process.returncode, printed

    return stop


def with_full_disk(arguments, out):
    """Writes fail beyond 20 kB, which checkpoints or else the report reach."""
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))  # noqa: E731
    process = start([*arguments, "--workers", 1], preexec_fn=limit)
    printed = process.communicate()[0]
    assert (process.returncode, printed.splitlines()[-1][:6]) == (1, "Error:"), printed
    return process.returncode, printed


@pytest.mark.parametrize(
    ("name", "mishaps"),
    [
        ("fit", [signalled(signal.SIGINT, 2), signalled(signal.SIGKILL, 2), with_full_disk]),
        ("adapt", [signalled(signal.SIGINT, 1), signalled(signal.SIGKILL, 1), with_full_disk]),
        ("bounds", [signalled(signal.SIGKILL, 1)]),
    ],
)
def test_a_stopped_command_resumes_to_the_unbroken_result(tmp_path, command, name, mishaps):
    broken, unbroken = tmp_path / "broken", tmp_path / "unbroken"
    arguments = [*COMMANDS[name], "--seed", 7, "--out"]
    assert command(*arguments, unbroken, "--workers", 1)[0] == 0
    for mishap in mishaps:
        status, printed = mishap([*arguments, broken], broken)
        assert status != 0 and "Traceback" not in printed, printed
        assert not (broken / "summary.json").exists()
    kept = checkpoints(broken)

    assert command(*arguments, broken, "--workers", 1)[0] == 0

    assert kept and kept.items() <= checkpoints(broken).items()
    assert sorted(os.listdir(broken)) == sorted(os.listdir(unbroken))
    for table in unbroken.glob("*.tsv"):
        assert (broken / table.name).read_text() == table.read_text()
    resumed, expected = sbmlkit.open(broken), sbmlkit.open(unbroken)
    assert resumed.summary == expected.summary
    if expected.data is not None:
        xr.testing.assert_equal(resumed.data, expected.data)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_that_arrives_in_a_finaliser_still_stops_the_command(number):
    script = f"""
import signal, sys, time, sbmlkit, sbmlkit.cli

class Garbage:
    def __del__(self):
        signal.raise_signal({int(number)})

def check(*arguments, **options):
    Garbage()
    for _ in range(3000):
        time.sleep(0.01)

signal.signal(signal.SIGINT, signal.default_int_handler)
sbmlkit.check, sys.argv[1:] = check, ["check", "toy"]
sbmlkit.cli.main()
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)

    assert (ended.returncode, ended.stderr.strip()) == (128 + number, "")
