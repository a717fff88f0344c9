"""The kind, name and unit of each id of an SBML model."""

from collections import Counter
from collections.abc import Iterator

import libsbml

from sbmlkit.errors import InputError
from sbmlkit.problem.model import Quantity
from sbmlkit.tables.units import ratio_label, unit_label


def species_references(reaction: libsbml.Reaction) -> Iterator[tuple[int, libsbml.SpeciesReference]]:
    yield from ((-1, reference) for reference in reaction.getListOfReactants())
    yield from ((1, reference) for reference in reaction.getListOfProducts())


def is_concentration(sbml: libsbml.Model, species: libsbml.Species) -> bool:
    compartment = sbml.getCompartment(species.getCompartment())
    if compartment is None:
        raise InputError(
            f"species {species.getId()!r} is in {species.getCompartment()!r}, which is no compartment."
        )
    return not species.getHasOnlySubstanceUnits() and compartment.getSpatialDimensionsAsDouble() != 0


def read_quantities(sbml: libsbml.Model) -> dict[str, Quantity]:
    def size_unit(compartment: libsbml.Compartment) -> str:
        usual = {1: sbml.getLengthUnits(), 2: sbml.getAreaUnits(), 3: sbml.getVolumeUnits()}
        dimensions = compartment.getSpatialDimensionsAsDouble() if compartment.isSetSpatialDimensions() else 3
        return unit_label(sbml, compartment.getUnits() or usual.get(dimensions, ""))

    def species_unit(species: libsbml.Species) -> str:
        amount = unit_label(sbml, species.getSubstanceUnits() or sbml.getSubstanceUnits())
        size = (
            size_unit(sbml.getCompartment(species.getCompartment()))
            if is_concentration(sbml, species)
            else ""
        )
        return ratio_label(amount, size)

    flux = ratio_label(unit_label(sbml, sbml.getExtentUnits()), unit_label(sbml, sbml.getTimeUnits()))
    elements = [
        *((item, "species", species_unit(item)) for item in sbml.getListOfSpecies()),
        *((item, "parameter", unit_label(sbml, item.getUnits())) for item in sbml.getListOfParameters()),
        *((item, "compartment", size_unit(item)) for item in sbml.getListOfCompartments()),
        *((item, "reaction", flux) for item in sbml.getListOfReactions()),
        *(
            (item, "stoichiometry", "")
            for r in sbml.getListOfReactions()
            for _, item in species_references(r)
            if item.getId()
        ),
    ]
    if twice := [
        name for name, count in Counter(item.getId() for item, _, _ in elements).items() if count > 1
    ]:
        raise InputError(*(f"the id {name!r} is used twice." for name in twice))
    return {
        item.getId(): Quantity(kind, item.getName() or item.getId(), unit) for item, kind, unit in elements
    }
