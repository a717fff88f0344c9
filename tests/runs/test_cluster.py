"""A real Dask scheduler with worker processes on loopback."""

import os
import signal
import socket
import threading
import time

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import sbmlkit
from sbmlkit import InputError, RunError
from sbmlkit.runs.runner import Runner

TASKS = {str(number): number for number in range(6)}


@pytest.fixture(scope="module")
def cluster():
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard": False}}
    with (
        LocalCluster(n_workers=2, threads_per_worker=2, **options) as running,
        running.get_client() as client,
    ):
        yield client


def test_a_fit_on_dask_equals_the_local_one_though_a_worker_is_killed(cluster, tmp_path):
    options = {"starts": 12, "optimizer": "lm", "max_iterations": 15, "seed": 1}
    victim, killed_after = next(iter(cluster.run(os.getpid).values())), []

    def kill_mid_run():
        deadline = time.monotonic() + 600
        while len(done := list(tmp_path.glob(".checkpoints/*.npz"))) < 2 and time.monotonic() < deadline:
            time.sleep(0.002)
        os.kill(victim, signal.SIGKILL)
        killed_after.append(len(done))

    local = sbmlkit.fit("cell-cycle", workers=1, **options)
    threading.Thread(target=kill_mid_run, daemon=True).start()
    remote = sbmlkit.fit("cell-cycle", scheduler=cluster.scheduler.address, out=tmp_path, **options)

    assert killed_after[0] < 12
    for name, table in local.tables.items():
        pd.testing.assert_frame_equal(remote.tables[name], table, check_exact=True)


def test_an_ensemble_on_a_users_client_equals_the_local_one_and_both_are_saved(cluster, tmp_path):
    options = {"samples": 10, "segments": 5, "seed": 1}

    with cluster.as_current():
        remote = sbmlkit.adapt("toy", scheduler=cluster, out=tmp_path / "remote", **options)
        sbmlkit.adapt("toy", workers=1, out=tmp_path / "local", **options)

    for name in ("remote", "local"):
        xr.testing.assert_equal(sbmlkit.open(tmp_path / name).data, remote.data)


def test_a_users_client_gets_a_tasks_error_and_stays_usable(cluster):
    def fail(number):
        raise RunError(f"task {number} failed")

    with pytest.raises(RunError, match=r"task \d failed"):
        list(Runner(scheduler=cluster).map(fail, TASKS, label="Failing"))
    done = Runner(scheduler=cluster).map(lambda number: {"x": np.array(number**2)}, TASKS, label="Squares")
    assert [part["x"] for part in done] == [0, 1, 4, 9, 16, 25]


def test_a_worker_with_another_version_is_refused(cluster, monkeypatch):
    monkeypatch.setattr("sbmlkit.runs.cluster.__version__", "0.0.1")

    with pytest.raises(RunError, match=r"this run has 0\.0\.1"):
        list(Runner(scheduler=cluster).map(lambda _: {}, TASKS, label="Old"))


def test_an_address_where_no_scheduler_listens_is_named(monkeypatch):
    monkeypatch.setattr("sbmlkit.runs.cluster.CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"

        with pytest.raises(InputError, match="No Dask scheduler answers"):
            list(Runner(scheduler=address).map(lambda _: {}, TASKS, label="Nowhere"))
