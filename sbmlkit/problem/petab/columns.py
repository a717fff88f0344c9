"""The columns of PEtab's tables, and the kinds of cell that several of them have."""

from collections.abc import Collection, Container, Iterator, Sequence

import numpy as np

from sbmlkit.errors import did_you_mean
from sbmlkit.problem.formula import IDENTIFIER
from sbmlkit.tables.table import Table

COLUMNS = {
    "parameters": (
        *("parameterId", "parameterName", "parameterScale", "lowerBound", "upperBound", "nominalValue"),
        *("estimate", "initializationPriorType", "initializationPriorParameters"),
        *("objectivePriorType", "objectivePriorParameters", "priorDistribution", "priorParameters"),
    ),
    "observables": (
        *("observableId", "observableName", "observableFormula", "noiseFormula", "observableTransformation"),
        *("noiseDistribution", "observablePlaceholders", "noisePlaceholders", "observableUnit"),
    ),
    "conditions": ("conditionId", "conditionName", "targetId", "targetValue"),
    "experiments": ("experimentId", "time", "conditionId"),
    "measurements": (
        *("observableId", "preequilibrationConditionId", "simulationConditionId", "experimentId"),
        *("measurement", "time", "observableParameters", "noiseParameters"),
        *("datasetId", "replicateId", "modelId", "measurementType", "censoringBounds"),
    ),
    "mapping": ("petabEntityId", "modelEntityId", "name"),
}
# The YAML keys of each table.
FILE_KEYS = {
    "parameters": "parameter_files",
    "observables": "observable_files",
    "conditions": "condition_files",
    "experiments": "experiment_files",
    "measurements": "measurement_files",
    "mapping": "mapping_files",
}

# In these spellings only: Na is sodium.
_BLANK = frozenset({"", "nan", "NaN", "NAN", "Nan", "na", "NA", "n/a", "N/A", "#n/a", "#N/A"})


def is_blank(cell: str) -> bool:
    return cell in _BLANK


def rows(table: Table, ids: Container[str] = ()) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line number and its cells that are not blank. One of `ids`, such as NA, never is."""
    for line, cells in zip(table.lines, table.cells.to_numpy().tolist(), strict=True):
        yield (
            line,
            {
                column: cell
                for column, cell in zip(table.columns, cells, strict=True)
                if cell in ids or not is_blank(cell)
            },
        )


def ids(table: Table, column: str, taken: Collection[str]) -> np.ndarray:
    """A column of ids, each valid and new."""
    names, seen = table.text(column), set(taken)
    for line, name in zip(table.lines, names, strict=True):
        if name in seen:
            table.fault(line, f"{column} {name!r} is defined twice. Remove or rename one.")
        elif name and not IDENTIFIER.fullmatch(name):
            table.fault(line, f"{column} {name!r} is no valid id. Use letters, digits and _, a letter first.")
        seen.add(name)
    return names


def choices(table: Table, column: str, allowed: Sequence[str]) -> list[str]:
    """A column of fixed words, in any letter case. The first is the default."""
    words = [allowed[0] if is_blank(cell) else cell.lower() for cell in table.text(column, optional=True)]
    for line, word in zip(table.lines, words, strict=True):
        if word not in allowed:
            table.fault(
                line, f"{column} {word!r} is none of {', '.join(allowed)}.{did_you_mean(word, allowed)}"
            )
    return [word if word in allowed else allowed[0] for word in words]


def split_list(table: Table, cell: str) -> list[str]:
    """The items of a cell such as "scale;0.5"."""
    return [] if is_blank(cell) else [table.with_decimal_point(item.strip()) for item in cell.split(";")]
