"""What every analysis returns."""

from __future__ import annotations

from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import sbmlkit
from sbmlkit.errors import AbsentError, InputError, did_you_mean, require
from sbmlkit.runs.folder import Folder
from sbmlkit.runs.storage import FORMAT_VERSION, Content, json_types, read_result, write_result
from sbmlkit.tables.files import FilePath

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from sbmlkit.reporting.report import Report

# The public class of each kind. `open` imports it alone, without its analysis.
_CLASSES = {
    "adapt": "AdaptResult",
    "bound_residuals": "ResidualBounds",
    "bounds": "Bounds",
    "check": "Check",
    "compare": "Comparison",
    "deconvolve": "Deconvolution",
    "design": "Design",
    "expand": "Expansion",
    "fit": "Fit",
    "fit_residuals": "ResidualFit",
    "init": "Setup",
    "lipoprotein": "LipoproteinFit",
    "predict": "Prediction",
    "reproduce": "Reproduction",
    "sample": "Posterior",
    "sensitivity": "Sensitivity",
    "simulate": "Simulation",
}


@dataclass(frozen=True, eq=False, repr=False)
class Result(Content):
    """The outcome of an analysis. Everything that it knows is in these fields, so it is saved whole.

    Attributes
    ----------
    summary
        The headline numbers, saved as summary.json.
    tables
        Tidy tables by name, each saved as NAME.tsv.
    data
        Labelled arrays, saved as result.nc.
    files
        Text files by relative path, such as an SBML model.
    provenance
        The settings, seed, inputs' hashes and library versions: enough to repeat the run.
    """

    kind: ClassVar[str]  # the public function that makes this result
    has_report: ClassVar[bool] = True

    @classmethod
    def migrate(cls, content: Content, version: int) -> Content:
        """Content that was stored in an earlier format, as today's code needs it. Nothing is taken away."""
        return content

    def report(self) -> Report:
        """The conclusions, figures and tables that report.html shows."""
        raise NotImplementedError

    def plot(self, name: str | None = None) -> Figure:
        """The main figure, or the report's figure of that name."""
        figures = {part.name or part.title: part.draw for part in self.report().sections if part.is_drawn}
        chosen = next(iter(figures), "") if name is None else name
        if chosen not in figures:
            raise InputError(
                f"There is no figure {chosen!r}, only {list(figures)}.{did_you_mean(chosen, figures)}"
            )
        return figures[chosen]()

    def save(self, out: FilePath, *, overwrite: bool = False) -> Path:
        """Write the result to a folder. One that holds anything but this run needs `overwrite`."""
        identity = self.provenance.get("run", {"kind": self.kind})
        self.write(Folder(out, identity, extent=self.provenance.get("extent"), overwrite=overwrite))
        return Path(out)

    def write(self, folder: Folder) -> None:
        page = self.report().to_html(self.provenance) if self.has_report else None
        write_result(folder, self.kind, self, page)

    def _optional_table(self, name: str, why_absent: str) -> pd.DataFrame:
        """For an attribute that only some runs have."""
        if name not in self.tables:
            raise AbsentError(why_absent)
        return self.tables[name]

    def __repr__(self) -> str:
        scalars = [
            (key, value)
            for key, value in json_types(self.summary).items()
            if isinstance(value, int | float | str)
        ]
        shown = (
            f"{key}={value:.6g}" if isinstance(value, float) else f"{key}={value!r}"
            for key, value in scalars[:5]
        )
        return f"<{type(self).__name__}: {', '.join(shown)}; tables: {', '.join(self.tables)}>"

    def _repr_html_(self) -> str:
        return self.report().to_brief_html()


def open(folder: FilePath) -> Result:
    """Read back the result that any analysis saved, with this version of sbmlkit or an earlier one.

    Parameters
    ----------
    folder
        The folder that `out` named, or that `Result.save` wrote.

    Returns
    -------
    Result
        Of the class that the analysis returned, such as `Fit`.

    Examples
    --------
    >>> import sbmlkit
    >>> folder = sbmlkit.simulate("toy").save("simulated")
    >>> isinstance(sbmlkit.open(folder), sbmlkit.Simulation)
    True
    """
    kind, version, content = read_result(Path(folder))
    require(kind in _CLASSES, f"{folder} holds a result of the unknown kind {kind!r}.")
    result_class: type[Result] = getattr(sbmlkit, _CLASSES[kind])
    if version < FORMAT_VERSION:
        content = result_class.migrate(content, version)
    return result_class(*(getattr(content, item.name) for item in fields(content)))
