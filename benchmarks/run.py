"""Time everything. Run it on an idle machine; it prints the tables of docs/performance.md.

python benchmarks/run.py                       # all of it, which takes over an hour
python benchmarks/run.py adapt --part ratios   # one feature, beside its alternative
"""

import argparse
import importlib
import os
import shutil
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from sbmlkit.cache import cache_folder

AREAS = (
    *("tables", "simulation", "fitting", "large_models", "sampling", "adapt", "after_fit"),
    *("adipocyte", "expansion", "splindid", "lipoprotein", "workflow"),
)
WAYS = ("command-cold", "command-warm", "python-cold", "python-warm")


def measure(command, folder, cache):
    """Wall seconds, CPU seconds and peak gigabytes of a command together with its workers."""
    environment = os.environ | ({"SBMLKIT_CACHE": cache} if cache else {})
    with tempfile.TemporaryFile("w+") as log:
        start, cpu, peak = time.perf_counter(), {}, 0
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                cpu |= {member.pid: sum(member.cpu_times()[:2]) for member in family}
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.1)
        if process.returncode:
            log.seek(0)
            raise RuntimeError(f"{command} failed:\n{log.read()}")
        return time.perf_counter() - start, sum(cpu.values()), peak / 2**30


def time_case(case, ways):
    """Yield the measurements of each way. The command also writes its tables and report.

    A warm run has the cache that the cold run before it left, or else the user's own.
    """
    with tempfile.TemporaryDirectory() as folder:
        arguments, line = case.prepare(Path(folder))
        calls = {"command": ["-m", "sbmlkit", *arguments], "python": ["-c", f"import sbmlkit; {line}"]}
        cache = None
        for way in ways:
            interface, state = way.split("-")
            if state == "cold":  # no compiled code, but the downloaded data sets
                cache = tempfile.mkdtemp(dir=folder)
                Path(cache, "data").symlink_to(cache_folder() / "data")
            shutil.rmtree(Path(folder, "results"), ignore_errors=True)
            yield measure([sys.executable, *calls[interface]], folder, cache)


def seconds(value):
    return f"{value * 1e3:.3g} ms" if value < 1 else f"{value:.3g} s"


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def print_header(*cells):
    print_row(*cells)
    print("|---" * len(cells) + "|")


def print_ratios(modules):
    print_header("Job", "sbmlkit", "Alternative", "Its time", "Ratio", "Target", "Note")
    for row in (row for module in modules for row in module.run()):
        times = seconds(row.ours), row.alternative, seconds(row.theirs)
        print_row(row.job, *times, f"{row.theirs / row.ours:,.1f}", f"{row.target:,g}", row.note)


def print_cases(cases, ways):
    """Each cell has wall seconds, CPU seconds and peak gigabytes."""
    print_header("Feature", "Input", *ways)
    for case in cases:
        cells = (f"{wall:.1f} / {cpu:.1f} / {memory:.1f}" for wall, cpu, memory in time_case(case, ways))
        print_row(f"`{case.feature}`", case.size, *cells)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("areas", nargs="*", default=AREAS, metavar="|".join(AREAS))
    parser.add_argument(
        "--part", choices=("ratios", "cases"), help="only the comparisons, or only whole runs"
    )
    parser.add_argument("--way", choices=WAYS, action="append", help="only these ways to run a case")
    parser.add_argument("--size", default="", help="only cases with this text in their size")
    options = parser.parse_args()
    modules = [importlib.import_module(area) for area in options.areas]
    if options.part != "cases":
        print_ratios(modules)
    if options.part != "ratios":
        cases = [case for module in modules for case in getattr(module, "CASES", ())]
        print_cases([case for case in cases if options.size in case.size], options.way or WAYS)


if __name__ == "__main__":
    main()
