"""The kind, name and unit of each id of an SBML model."""

from collections import Counter
from collections.abc import Iterator
from functools import cache

import libsbml

from sbmlkit.errors import InputError
from sbmlkit.problem.mathml import listed
from sbmlkit.problem.model import Quantity
from sbmlkit.tables.units import ratio_label, unit_label


def species_references(reaction: libsbml.Reaction) -> Iterator[tuple[int, libsbml.SpeciesReference]]:
    yield from ((-1, reference) for reference in listed(reaction.getListOfReactants()))
    yield from ((1, reference) for reference in listed(reaction.getListOfProducts()))


def is_concentration(sbml: libsbml.Model, species: libsbml.Species) -> bool:
    compartment = sbml.getCompartment(species.getCompartment())
    if compartment is None:
        raise InputError(
            f"species {species.getId()!r} is in {species.getCompartment()!r}, which is no compartment."
        )
    return not species.getHasOnlySubstanceUnits() and compartment.getSpatialDimensionsAsDouble() != 0


def read_quantities(sbml: libsbml.Model) -> dict[str, Quantity]:
    label = cache(lambda unit: unit_label(sbml, unit))
    usual = {1: sbml.getLengthUnits(), 2: sbml.getAreaUnits(), 3: sbml.getVolumeUnits()}

    def size_unit(compartment: libsbml.Compartment) -> str:
        dimensions = compartment.getSpatialDimensionsAsDouble() if compartment.isSetSpatialDimensions() else 3
        return label(compartment.getUnits() or usual.get(dimensions, ""))

    def species_unit(species: libsbml.Species) -> str:
        size = sizes[species.getCompartment()] if is_concentration(sbml, species) else ""
        return ratio_label(label(species.getSubstanceUnits() or sbml.getSubstanceUnits()), size)

    compartments, reactions = listed(sbml.getListOfCompartments()), listed(sbml.getListOfReactions())
    sizes = {compartment.getId(): size_unit(compartment) for compartment in compartments}
    flux = ratio_label(label(sbml.getExtentUnits()), label(sbml.getTimeUnits()))
    elements = [
        *((item, "species", species_unit(item)) for item in listed(sbml.getListOfSpecies())),
        *((item, "parameter", label(item.getUnits())) for item in listed(sbml.getListOfParameters())),
        *((item, "compartment", sizes[item.getId()]) for item in compartments),
        *((item, "reaction", flux) for item in reactions),
        *(
            (item, "stoichiometry", "")
            for r in reactions
            for _, item in species_references(r)
            if item.getId()
        ),
    ]
    ids = [item.getId() for item, _, _ in elements]
    if twice := [name for name, count in Counter(ids).items() if count > 1]:
        raise InputError(*(f"the id {name!r} is used twice." for name in twice))
    return {
        name: Quantity(kind, item.getName() or name, unit)
        for name, (item, kind, unit) in zip(ids, elements, strict=True)
    }
