"""What `check` found, and its report."""

import math

from sbmlkit.errors import first_few
from sbmlkit.reporting.report import Report, Section
from sbmlkit.runs.result import Result
from sbmlkit.tables.account import counted

_COUNTED = ("state", "experiment", "measurement")
_TERMS = {
    "fault": "Something that stops an analysis.",
    "warning": "Something that does not stop a fit, but is probably not what was meant.",
    "nominal values": "The values in the parameter table, which `simulate` uses and a fit starts from.",
    "log-likelihood": "How probable the data are under the model. Higher is better.",
}


class Check(Result):
    """A fault stops an analysis. A warning does not, but is probably not what was meant."""

    kind = "check"

    @property
    def valid(self) -> bool:
        """Is there no fault?"""
        return self.summary["valid"]

    @property
    def faults(self) -> list[str]:
        return self._messages("fault")

    @property
    def warnings(self) -> list[str]:
        return self._messages("warning")

    def __bool__(self) -> bool:
        return self.valid

    def _messages(self, severity: str) -> list[str]:
        findings = self.tables["findings"]
        return list(findings["message"][findings["severity"] == severity])

    def report(self) -> Report:
        summary, faults = self.summary, self.faults
        count = f"{counted(len(faults), 'fault')}:" if faults else "no faults."
        lines = [f"{summary['problem']} has {count}", *faults]
        if summary["engine"]:
            lines += [
                f"It has {', '.join(counted(summary[f'{noun}s'], noun) for noun in _COUNTED)} and "
                f"{counted(summary['estimated'], 'estimated parameter')}.",
                f"The {summary['engine']} engine will run it, because {summary['engine_reason']}.",
            ]
        if summary.get("closed_form"):
            lines.append(f"A fit will solve for these in closed form: {first_few(summary['closed_form'])}.")
        fit = []
        if summary.get("chi2") is not None and summary["measurements"]:
            miss = math.sqrt(summary["chi2"] / summary["measurements"])
            fit.append(
                f"Before any fit, the model misses a typical measurement by {miss:.3g} times its noise. "
                "A good fit misses by about 1."
            )
        if summary.get("llh") is not None:
            fit.append(f"At the nominal values the log-likelihood is {summary['llh']:.6f}.")
        if faults:
            advice = "Correct each fault, and check again."
        else:
            advice = (
                f"{'Read the warnings, then run' if self.warnings else 'Run'} `sbmlkit fit` on this problem."
            )
        findings = self.tables["findings"]
        sections = (
            [Section("Findings", table=findings, searchable=True, detail=True)] if len(findings) else []
        )
        return Report(
            f"Check of {summary['problem']}",
            lines,
            sections,
            self.warnings,
            fit,
            [advice],
            _TERMS,
            reading=summary.get("reading", ()),
        )
