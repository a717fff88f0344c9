"""This process and its local workers share one queue of tasks."""

import os
import subprocess
import sys
import time

import numpy as np
import pytest

from sbmlkit import RunError
from sbmlkit.runs.runner import Runner

TASKS = {str(number): number for number in range(12)}


@pytest.fixture
def workers_take_every_task():
    """Here they take only what they would take for a user."""


def waiting_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_workers_take_and_save_the_rest_while_this_process_is_in_a_long_task(tmp_path):
    class Files(dict):
        def __setitem__(self, key, arrays):
            (tmp_path / key).touch()

    caller = os.getpid()

    def work(number):
        if os.getpid() == caller:
            waiting_for(lambda: len(os.listdir(tmp_path)) == len(TASKS) - 1)
        return {"number": np.array(number), "process": np.array(os.getpid())}

    done = list(Runner(workers=2, store=Files()).map(work, TASKS, label="Counting"))

    assert [part["number"] for part in done] == list(TASKS.values())
    assert len(os.listdir(tmp_path)) == len(TASKS)
    assert [part["process"] == caller for part in done].count(True) <= 1


def test_tasks_need_not_wait_for_workers_that_are_slow_to_start():
    script = """
import os, time, numpy as np
from sbmlkit.runs.runner import Runner

class SlowToArrive:
    def __call__(self, task):
        time.sleep(0.1)
        return {"process": np.array(os.getpid())}
    def __reduce__(self):
        return time.sleep, (3,)

done = Runner(workers=2).map(SlowToArrive(), dict.fromkeys("abcdef"), label="")
print({int(part["process"]) for part in done} == {os.getpid()})
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)

    assert (ended.stdout, ended.stderr) == ("True\n", "")


@pytest.mark.parametrize(("end", "message"), [(os._exit, "A worker died"), (None, r"task \d+ failed")])
def test_a_worker_that_fails_ends_the_run_and_the_next_run_works(tmp_path, end, message):
    caller = os.getpid()

    def work(number):
        if os.getpid() == caller:
            waiting_for(lambda: os.listdir(tmp_path))
            return {}
        (tmp_path / "began").touch()
        if end:
            end(1)
        raise RunError(f"task {number} failed")

    with pytest.raises(RunError, match=message):
        list(Runner(workers=2).map(work, TASKS, label="Failing"))

    done = Runner(workers=2).map(lambda number: {"x": np.array(number)}, TASKS, label="Counting")
    assert [part["x"] for part in done] == list(TASKS.values())
