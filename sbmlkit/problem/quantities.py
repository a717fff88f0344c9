"""The elements of an SBML model, and the kind, name and unit of each id."""

from collections import Counter
from functools import cache
from typing import Any, NamedTuple

import libsbml

from sbmlkit.errors import InputError
from sbmlkit.problem.mathml import listed
from sbmlkit.problem.model import Quantity
from sbmlkit.tables.units import ratio_label, unit_label


class Participant(NamedTuple):
    """A reactant (`sign` is -1) or a product. `id` names its stoichiometry, or is empty."""

    sign: int
    id: str
    reference: libsbml.SpeciesReference


class Elements:
    """By id. Each is fetched once, as every call of libSBML is slow.

    `concentrations` has the compartment of each species whose value is a concentration.
    """

    def __init__(self, sbml: libsbml.Model) -> None:
        self.sbml, ids = sbml, list[str]()

        def by_id(items: libsbml.ListOf) -> dict[str, Any]:
            named = [(item.getId(), item) for item in listed(items)]
            ids.extend(name for name, _ in named)
            return dict(named)

        self.species, self.parameters = by_id(sbml.getListOfSpecies()), by_id(sbml.getListOfParameters())
        self.compartments = by_id(sbml.getListOfCompartments())
        self.reactions = by_id(sbml.getListOfReactions())
        self.participants = {name: _participants(reaction) for name, reaction in self.reactions.items()}
        named = [part for parts in self.participants.values() for part in parts if part.id]
        self.stoichiometries = {part.id: part.reference for part in named}
        if twice := [name for name, count in Counter(ids + [part.id for part in named]).items() if count > 1]:
            raise InputError(*(f"the id {name!r} is used twice." for name in twice))
        has_size = {name: c.getSpatialDimensionsAsDouble() != 0 for name, c in self.compartments.items()}
        self.concentrations: dict[str, str] = {}
        for name, species in self.species.items():
            if (place := species.getCompartment()) not in has_size:
                raise InputError(f"species {name!r} is in {place!r}, which is no compartment.")
            if has_size[place] and not species.getHasOnlySubstanceUnits():
                self.concentrations[name] = place


def _participants(reaction: libsbml.Reaction) -> list[Participant]:
    reactants = map(reaction.getReactant, range(reaction.getNumReactants()))
    products = map(reaction.getProduct, range(reaction.getNumProducts()))
    return [Participant(sign, r.getId(), r) for sign, side in ((-1, reactants), (1, products)) for r in side]


def read_quantities(elements: Elements) -> dict[str, Quantity]:
    sbml = elements.sbml
    label, substance = cache(lambda unit: unit_label(sbml, unit)), sbml.getSubstanceUnits()
    usual = {1: sbml.getLengthUnits(), 2: sbml.getAreaUnits(), 3: sbml.getVolumeUnits()}

    def size_unit(compartment: libsbml.Compartment) -> str:
        dimensions = compartment.getSpatialDimensionsAsDouble() if compartment.isSetSpatialDimensions() else 3
        return label(compartment.getUnits() or usual.get(dimensions, ""))

    def species_unit(name: str, species: libsbml.Species) -> str:
        size = sizes[elements.concentrations[name]] if name in elements.concentrations else ""
        return ratio_label(label(species.getSubstanceUnits() or substance), size)

    sizes = {name: size_unit(compartment) for name, compartment in elements.compartments.items()}
    flux = ratio_label(label(sbml.getExtentUnits()), label(sbml.getTimeUnits()))
    described = [
        *((name, item, "species", species_unit(name, item)) for name, item in elements.species.items()),
        *((name, item, "parameter", label(item.getUnits())) for name, item in elements.parameters.items()),
        *((name, item, "compartment", sizes[name]) for name, item in elements.compartments.items()),
        *((name, item, "reaction", flux) for name, item in elements.reactions.items()),
        *((name, item, "stoichiometry", "") for name, item in elements.stoichiometries.items()),
    ]
    return {name: Quantity(kind, item.getName() or name, unit) for name, item, kind, unit in described}
