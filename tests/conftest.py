import os
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["saved_results", "small_problems"]

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference():
    """The folder of public test suites and data sets, which are not part of this repository."""
    folder = os.environ.get("SBMLKIT_REFERENCE_DATA")
    if not folder:
        pytest.skip("SBMLKIT_REFERENCE_DATA is not set")
    return Path(folder)


@pytest.fixture
def command(capsys):
    """Run the command line in this process; return its exit status and all that it printed."""
    from sbmlkit.cli import main

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return stopped.value.code, printed.out + printed.err

    return run


@pytest.fixture(autouse=True)
def workers_take_every_task(monkeypatch):
    """Tests are so short that this process would end them alone. One that asks for workers means them."""
    from sbmlkit.runs import runner, workers

    def results(self, *arguments, usual=runner.Runner._results, own_task=workers._Team._own_task):
        monkeypatch.setattr(workers._Team, "_own_task", own_task if self.workers is None else lambda _: None)
        return usual(self, *arguments)

    monkeypatch.setattr(runner.Runner, "_results", results)
