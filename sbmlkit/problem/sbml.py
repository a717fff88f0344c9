"""SBML to differential equations."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import libsbml

from sbmlkit.errors import InputError, did_you_mean
from sbmlkit.problem.document import model_text, simulated_document
from sbmlkit.problem.expression import (
    ONE,
    TIME,
    ZERO,
    Expr,
    apply,
    depending_on,
    gradients,
    number,
    resolve,
    substitute,
    symbol,
    symbols,
    truth,
)
from sbmlkit.problem.frozen import FrozenDict
from sbmlkit.problem.mathml import MathReader, listed, rate_of
from sbmlkit.problem.model import Event, Model
from sbmlkit.problem.quantities import is_concentration, read_quantities, species_references
from sbmlkit.problem.schedule import schedules
from sbmlkit.tables.units import unit_label


def read_model(source: Any) -> Model:
    """Read a model from an SBML or Antimony file or text, or a RoadRunner, tellurium or libSBML object."""
    if isinstance(source, Model):
        return source
    text, name = model_text(source)
    try:
        return parse_model(text)
    except InputError as error:
        raise InputError(*(f"{name}: {fault}" for fault in error.faults)) from None


@lru_cache(maxsize=16)
def parse_model(text: str) -> Model:
    document = simulated_document(text)
    sbml = document.getModel()
    _refuse_unsupported(sbml)
    reader = MathReader(sbml)
    inputs, quantities = schedules(text), read_quantities(sbml)
    for name in (name for schedule in inputs for name in (schedule.selector, *schedule.targets)):
        quantities[name] = replace(quantities[name], kind="schedule")
    rules = [rule for rule in listed(sbml.getListOfRules()) if rule.isSetMath()]
    assigned = {rule.getVariable(): reader.read(rule.getMath()) for rule in rules if rule.isAssignment()}
    assigned |= {
        reaction.getId(): _kinetic_law(reaction, reader) for reaction in listed(sbml.getListOfReactions())
    }
    ruled_rates = {rule.getVariable(): reader.read(rule.getMath()) for rule in rules if rule.isRate()}
    starts = {
        assignment.getSymbol(): reader.read(assignment.getMath())
        for assignment in listed(sbml.getListOfInitialAssignments())
        if assignment.isSetMath()
    }
    volumes = {
        species.getId(): symbol(species.getCompartment())
        for species in listed(sbml.getListOfSpecies())
        if is_concentration(sbml, species) and species.getId() not in assigned
    }
    initial = {name: value for name, value in (_stated_values(sbml) | starts).items() if name not in assigned}
    definitions = resolve(assigned)
    rates = _reaction_rates(sbml, volumes, assigned) | ruled_rates
    rates = dict(zip(rates, substitute(list(rates.values()), definitions), strict=True))
    volumes = dict(zip(volumes, substitute(list(volumes.values()), definitions), strict=True))
    undiluted = rates
    rates = _with_dilution(rates, {name: size for name, size in volumes.items() if name not in ruled_rates})

    # Last, rateOf: it may stand in any mathematics, and rates may use each other.
    stand_ins: dict[str, Expr] = {}
    if "rateOf" in text or rates != undiluted:
        stand_ins = resolve({rate_of(name).name: rates.get(name, ZERO) for name in initial})
        rates = {name: stand_ins[rate_of(name).name] for name in rates}
        definitions = dict(zip(definitions, substitute(list(definitions.values()), stand_ins), strict=True))
    everything = definitions | stand_ins
    states = [name for name in initial if name in rates]
    model = Model(
        sbml=text,
        reader=parse_model,
        quantities=FrozenDict(quantities),
        variables=(*states, *(name for name in initial if name not in rates)),
        rates=tuple(rates[name] for name in states),
        initial=FrozenDict(zip(initial, substitute(list(initial.values()), everything), strict=True)),
        definitions=FrozenDict(definitions),
        volumes=FrozenDict(volumes),
        events=tuple(_events(sbml, reader, everything)),
        time_unit=unit_label(sbml, sbml.getTimeUnits()),
        inputs=inputs,
    )
    _check_ids(model, [*assigned, *ruled_rates, *starts])
    return model


def _refuse_unsupported(sbml: libsbml.Model) -> None:
    if any(rule.isAlgebraic() and rule.isSetMath() for rule in listed(sbml.getListOfRules())):
        raise InputError("it has an algebraic rule, which neither engine supports.")
    if fast := [r.getId() for r in listed(sbml.getListOfReactions()) if r.isSetFast() and r.getFast()]:
        raise InputError(f"{fast[0]!r} is a fast reaction, which neither engine supports.")


def _stoichiometry(reference: libsbml.SpeciesReference) -> Expr:
    return number(reference.getStoichiometry()) if reference.isSetStoichiometry() else ONE


def _stated_values(sbml: libsbml.Model) -> dict[str, Expr]:
    """As in RoadRunner and COPASI, an unset size or stoichiometry is 1 and an unset species is 0."""
    values: dict[str, Expr] = {}
    for species in listed(sbml.getListOfSpecies()):
        size, concentration = symbol(species.getCompartment()), is_concentration(sbml, species)
        if species.isSetInitialAmount():
            values[species.getId()] = species.getInitialAmount() / (size if concentration else ONE)
        elif species.isSetInitialConcentration():
            values[species.getId()] = species.getInitialConcentration() * (ONE if concentration else size)
        else:
            values[species.getId()] = ZERO
    for parameter in listed(sbml.getListOfParameters()):
        values[parameter.getId()] = number(parameter.getValue() if parameter.isSetValue() else math.nan)
    for compartment in listed(sbml.getListOfCompartments()):
        values[compartment.getId()] = number(compartment.getSize()) if compartment.isSetSize() else ONE
    for reaction in listed(sbml.getListOfReactions()):
        values |= {
            item.getId(): _stoichiometry(item) for _, item in species_references(reaction) if item.getId()
        }
    return values


def _kinetic_law(reaction: libsbml.Reaction, reader: MathReader) -> Expr:
    law = reaction.getKineticLaw()
    if law is None or not law.isSetMath():
        return ZERO
    return reader.read(
        law.getMath(), {p.getId(): number(p.getValue()) for p in listed(law.getListOfLocalParameters())}
    )


def _reaction_rates(
    sbml: libsbml.Model, volumes: Mapping[str, Expr], assigned: Mapping[str, Expr]
) -> dict[str, Expr]:
    species = {item.getId(): item for item in listed(sbml.getListOfSpecies())}
    fixed = {
        *assigned,
        *(n for n, item in species.items() if item.getBoundaryCondition() or item.getConstant()),
    }
    flows: dict[str, Expr] = {}
    for reaction in listed(sbml.getListOfReactions()):
        net: dict[str, Expr] = {}
        for sign, reference in species_references(reaction):
            name, own = reference.getSpecies(), reference.getId()
            count = symbol(own) if own else _stoichiometry(reference)
            net[name] = apply("add" if sign > 0 else "sub", net.get(name, ZERO), count)
        rate = symbol(reaction.getId())
        for name, count in net.items():
            if name not in species:
                raise InputError(f"reaction {reaction.getId()!r} changes {name!r}, which is no species.")
            if name not in fixed:
                flow = flows.get(name, ZERO)
                flows[name] = flow - rate if count.value == -1 else flow + count * rate
    for name in flows:
        factor = species[name].getConversionFactor() or sbml.getConversionFactor()
        flows[name] = flows[name] * (symbol(factor) if factor else ONE) / volumes.get(name, ONE)
    return flows


def _with_dilution(rates: Mapping[str, Expr], volumes: Mapping[str, Expr]) -> dict[str, Expr]:
    """A concentration falls as its compartment grows."""
    changing, diluted = {*rates, TIME.name}, dict(rates)
    if not depending_on(set(volumes.values()), changing):
        return diluted
    while new := {name for name in volumes.keys() - changing if depending_on([volumes[name]], changing)}:
        changing |= new
    for (name, size), slopes in zip(
        volumes.items(), gradients(list(volumes.values()), changing), strict=True
    ):
        if name in changing:
            terms = (
                slope * (ONE if cause == TIME.name else rate_of(cause)) for cause, slope in slopes.items()
            )
            diluted[name] = diluted.get(name, ZERO) - symbol(name) * sum(terms, ZERO) / size
    return diluted


def _events(sbml: libsbml.Model, reader: MathReader, definitions: Mapping[str, Expr]) -> Iterator[Event]:
    def read(element: Any) -> Expr | None:
        if element is None or not element.isSetMath():
            return None
        return substitute([reader.read(element.getMath())], definitions)[0]

    for position, event in enumerate(sbml.getListOfEvents()):
        trigger = read(event.getTrigger())
        if trigger is not None:
            yield Event(
                id=event.getId() or f"number {position + 1}",
                trigger=truth(trigger),
                assignments={
                    a.getVariable(): value
                    for a in listed(event.getListOfEventAssignments())
                    if (value := read(a))
                },
                priority=read(event.getPriority()),
                delay=read(event.getDelay()),
                initially_true=event.getTrigger().getInitialValue(),
                persistent=event.getTrigger().getPersistent(),
                values_from_trigger_time=event.getUseValuesFromTriggerTime(),
            )


def _check_ids(model: Model, targets: list[str]) -> None:
    in_events = [m for e in model.events for m in (e.trigger, *e.formulas)]
    used = symbols([*model.rates, *model.initial.values(), *model.definitions.values(), *in_events])
    unknown = [name for name in (*used, *targets) if name not in model.quantities and name != TIME.name]
    unknown += [name for event in model.events for name in event.assignments if name not in model.index]
    if unknown:
        raise InputError(
            *(
                f"it uses or sets {name!r}, which is no variable of it.{did_you_mean(name, model.index)}"
                for name in unknown
            )
        )
    model.initial_values  # noqa: B018  It raises if they depend on each other in a circle.
