"""Where PEtab leaves room, so that other tools may read a problem differently."""

from collections.abc import Iterator

from sbmlkit.errors import first_few
from sbmlkit.problem.expression import symbols
from sbmlkit.problem.formula import IDENTIFIER
from sbmlkit.problem.problem import Problem


def differences_from_other_tools(problem: Problem) -> Iterator[str]:
    model = problem.model
    periods = [period for periods in problem.experiments.values() for period in periods]
    later = [period for periods in problem.experiments.values() for period in periods[1:]]
    targets, set_later = ({name for p in some for name in p.changes} for some in (periods, later))
    concerned = {
        "A condition changes the size of these compartments through a rule. Concentrations stay as they are, "
        "as when a size is set directly; other tools may keep the amounts": [
            name
            for name in model.ids("compartment")
            if name in model.definitions
            and model.definitions[name] in model.volumes.values()
            and not set_later.isdisjoint(symbols([model.definitions[name]]))
        ],
        "Both a condition and an event set these parameters. AMICI ignores the condition's value": sorted(
            {name for event in model.events for name in event.assignments}
            & targets
            & ({*model.ids("parameter")} - {*model.states})
        ),
    }
    if problem.version == 1 and "conditions" in problem.tables:
        table = problem.tables["conditions"].drop(columns=["conditionId", "conditionName"], errors="ignore")
        altered = {
            name
            for before, *during in problem.experiments.values()
            for period in during
            for name, value in period.changes.items()
            if value is not before.changes.get(name, model.initial[name])
        }
        derived = {*model.ids("parameter")} & {*model.variables} - {
            *model.states,
            *problem.parameters,
            *targets,
        }
        concerned |= {
            "The initial assignments of these use a value that changes after pre-equilibration. They are not "
            "evaluated again, as they are in AMICI; an assignment rule would follow the change": sorted(
                name for name in derived if altered and altered.intersection(symbols([model.initial[name]]))
            ),
            "A cell of the condition table names these, which the table also sets. It means their value in "
            "that same condition; other tools may take the model's value, or refuse it": sorted(
                {*IDENTIFIER.findall(" ".join({*table.to_numpy().ravel()}))} & {*table.columns}
            ),
        }
    yield from (
        f"Other tools may differ. {text}: {first_few(ids)}." for text, ids in concerned.items() if ids
    )
