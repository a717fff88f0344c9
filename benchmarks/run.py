"""Time everything. Run it on an idle machine; it prints the tables of docs/performance.md.

python benchmarks/run.py                       # all of it, which takes hours
python benchmarks/run.py adapt --part ratios   # one feature, beside its alternative
"""

import argparse
import importlib
import os
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

AREAS = ("adapt", "fitting", "adipocyte", "expansion", "splindid", "lipoprotein", "workflow")
WAYS = ("command-cold", "command-warm", "python-cold", "python-warm")


def measure(command, folder, cache):
    """Wall seconds, CPU seconds and peak megabytes of a command together with its workers."""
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
        return time.perf_counter() - start, sum(cpu.values()), peak / 2**20


def time_case(case, way):
    """The command also writes its tables and report. The Python call returns them."""
    interface, cache = way.split("-")
    with tempfile.TemporaryDirectory() as folder:
        arguments, line = case.prepare(Path(folder))
        call = ["-m", "sbmlkit", *arguments] if interface == "command" else ["-c", f"import sbmlkit; {line}"]
        return measure(
            [sys.executable, *call], folder, str(Path(folder, ".cache")) if cache == "cold" else None
        )


def seconds(value):
    return f"{value * 1e3:.3g} ms" if value < 1 else f"{value:.3g} s"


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
        print("| Job | sbmlkit | Alternative | Its time | Ratio | Target | Note |\n" + "|---" * 7 + "|")
        for row in (row for module in modules if hasattr(module, "run") for row in module.run()):
            cells = (
                row.job,
                seconds(row.ours),
                row.alternative,
                seconds(row.theirs),
                f"{row.theirs / row.ours:,.1f}",
            )
            print("|", " | ".join([*cells, f"{row.target:,g}", row.note]), "|", flush=True)
    if options.part != "ratios":
        print("\n| Feature | Input | Way | Wall (s) | CPU (s) | Memory (MB) |\n" + "|---" * 6 + "|")
        for case in (case for module in modules for case in module.CASES if options.size in case.size):
            for way in options.way or WAYS:
                wall, cpu, memory = time_case(case, way)
                print(
                    f"| `{case.feature}` | {case.size} | {way} | {wall:.1f} | {cpu:.1f} | {memory:.0f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
