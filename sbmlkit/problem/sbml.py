"""SBML to differential equations."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import libsbml

from sbmlkit.errors import InputError, did_you_mean
from sbmlkit.garbage import rare_collections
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
from sbmlkit.problem.quantities import Elements, read_quantities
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
@rare_collections()
def parse_model(text: str) -> Model:
    document = simulated_document(text)
    sbml = document.getModel()
    elements, reader = Elements(sbml), MathReader(sbml)
    rules = [rule for rule in listed(sbml.getListOfRules()) if rule.isSetMath()]
    if any(rule.isAlgebraic() for rule in rules):
        raise InputError("it has an algebraic rule, which neither engine supports.")
    if fast := [name for name, r in elements.reactions.items() if r.getFast() and r.isSetFast()]:
        raise InputError(f"{fast[0]!r} is a fast reaction, which neither engine supports.")
    inputs, quantities = schedules(text), read_quantities(elements)
    for name in (name for schedule in inputs for name in (schedule.selector, *schedule.targets)):
        quantities[name] = replace(quantities[name], kind="schedule")
    assigned = {rule.getVariable(): reader.read(rule.getMath()) for rule in rules if rule.isAssignment()}
    assigned |= {name: _kinetic_law(reaction, reader) for name, reaction in elements.reactions.items()}
    ruled_rates = {rule.getVariable(): reader.read(rule.getMath()) for rule in rules if rule.isRate()}
    starts = {
        assignment.getSymbol(): reader.read(assignment.getMath())
        for assignment in listed(sbml.getListOfInitialAssignments())
        if assignment.isSetMath()
    }
    volumes = {name: symbol(place) for name, place in elements.concentrations.items() if name not in assigned}
    initial = {
        name: value for name, value in (_stated_values(elements) | starts).items() if name not in assigned
    }
    definitions = resolve(assigned)
    rates = _reaction_rates(elements, volumes, assigned) | ruled_rates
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


def _stoichiometry(reference: libsbml.SpeciesReference) -> Expr:
    return number(reference.getStoichiometry()) if reference.isSetStoichiometry() else ONE


def _stated_values(elements: Elements) -> dict[str, Expr]:
    """As in RoadRunner and COPASI, an unset size or stoichiometry is 1 and an unset species is 0."""
    values: dict[str, Expr] = {}
    for name, species in elements.species.items():
        is_concentration = name in elements.concentrations
        if species.isSetInitialAmount():
            value = number(species.getInitialAmount())
            values[name] = value / symbol(species.getCompartment()) if is_concentration else value
        elif species.isSetInitialConcentration():
            value = number(species.getInitialConcentration())
            values[name] = value if is_concentration else value * symbol(species.getCompartment())
        else:
            values[name] = ZERO
    for name, parameter in elements.parameters.items():
        values[name] = number(parameter.getValue() if parameter.isSetValue() else math.nan)
    for name, compartment in elements.compartments.items():
        values[name] = number(compartment.getSize()) if compartment.isSetSize() else ONE
    return values | {name: _stoichiometry(reference) for name, reference in elements.stoichiometries.items()}


def _kinetic_law(reaction: libsbml.Reaction, reader: MathReader) -> Expr:
    if (law := reaction.getKineticLaw()) is None or (formula := law.getMath()) is None:
        return ZERO
    local = map(law.getLocalParameter, range(law.getNumLocalParameters()))
    return reader.read(formula, {parameter.getId(): number(parameter.getValue()) for parameter in local})


def _reaction_rates(
    elements: Elements, volumes: Mapping[str, Expr], assigned: Mapping[str, Expr]
) -> dict[str, Expr]:
    species, common_factor = elements.species, elements.sbml.getConversionFactor()
    fixed = {
        *assigned,
        *(n for n, item in species.items() if item.getBoundaryCondition() or item.getConstant()),
    }
    flows: dict[str, Expr] = {}
    for reaction, participants in elements.participants.items():
        net: dict[str, Expr] = {}
        for sign, own, reference in participants:
            name, count = reference.getSpecies(), symbol(own) if own else _stoichiometry(reference)
            net[name] = apply("add" if sign > 0 else "sub", net.get(name, ZERO), count)
        rate = symbol(reaction)
        for name, count in net.items():
            if name not in species:
                raise InputError(f"reaction {reaction!r} changes {name!r}, which is no species.")
            if name not in fixed:
                flow = flows.get(name, ZERO)
                flows[name] = flow - rate if count.value == -1 else flow + count * rate
    for name in flows:
        factor = species[name].getConversionFactor() or common_factor
        flows[name] = flows[name] * (symbol(factor) if factor else ONE) / volumes.get(name, ONE)
    return flows


def _with_dilution(rates: Mapping[str, Expr], volumes: Mapping[str, Expr]) -> dict[str, Expr]:
    """A concentration falls as its compartment grows."""
    changing, diluted = {*rates, TIME.name}, dict(rates)
    if not depending_on(set(volumes.values()), changing):
        return diluted
    while new := {name for name in volumes.keys() - changing if depending_on([volumes[name]], changing)}:
        changing |= new
    growths = gradients(list(volumes.values()), changing)
    for (name, size), growth in zip(volumes.items(), growths, strict=True):
        if name in changing:
            terms = (part * (ONE if cause == TIME.name else rate_of(cause)) for cause, part in growth.items())
            diluted[name] = diluted.get(name, ZERO) - symbol(name) * sum(terms, ZERO) / size
    return diluted


def _events(sbml: libsbml.Model, reader: MathReader, definitions: Mapping[str, Expr]) -> Iterator[Event]:
    def read(element: Any) -> Expr | None:
        if element is None or not element.isSetMath():
            return None
        return substitute([reader.read(element.getMath())], definitions)[0]

    for position, event in enumerate(listed(sbml.getListOfEvents())):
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
