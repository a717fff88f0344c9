"""The one SBML writer: starts a model or adds to one, from names as text and mathematics as expressions."""

import re
from collections.abc import Mapping, Sequence
from typing import Any
from xml.sax.saxutils import escape

import libsbml

from sbmlkit.problem.document import read_document, restore_libsbml
from sbmlkit.problem.expression import ONE, ZERO, Expr, number, symbols
from sbmlkit.problem.functions import FUNCTIONS
from sbmlkit.problem.mathml import to_ast
from sbmlkit.problem.schedule import (
    ANY_TIME_TAG,
    RULE_MARK,
    Course,
    constant,
    put_back,
    rule_mathematics,
    set_aside,
)
from sbmlkit.tables.units import SECONDS

# Valid as ids, but PEtab or Antimony would read them as something else.
_RESERVED = {"time", "true", "false", "inf", "nan", "pi", "avogadro", "exponentiale", *FUNCTIONS}


class SbmlBuilder:
    """Each `add_...` takes any wish for an id and returns the valid, unused id that it gave."""

    def __init__(self, sbml: str | None = None, *, name: str = "", time_unit: str = "") -> None:
        restore_libsbml()
        short, self._inputs = set_aside(sbml or "")
        self._document = libsbml.SBMLDocument(3, 1) if sbml is None else read_document(short)
        self._model = self._document.createModel() if sbml is None else self._document.getModel()
        self._used = {element.getId() for element in self._document.getListOfAllElements()} | _RESERVED
        self._species = {species.getId() for species in self._model.getListOfSpecies()}
        self._clock = ""
        if name:
            self._identify(self._model, name, name)
        if time_unit in SECONDS:
            definition = self._model.createUnitDefinition()
            unit = definition.createUnit()
            unit.initDefaults()
            unit.setKind(libsbml.UNIT_KIND_SECOND)
            unit.setMultiplier(SECONDS[time_unit])
            self._model.setTimeUnits(self._identify(definition, "time_unit", time_unit))

    def new_id(self, wish: str) -> str:
        """Reserve an id, for example one that PEtab tables will use beside the model's."""
        base = re.sub(r"\W", "_", wish, flags=re.ASCII)
        base = base if re.match(r"[A-Za-z_]", base) else f"_{base}"
        chosen, copy = base, 1
        while chosen in self._used:
            copy += 1
            chosen = f"{base}_{copy}"
        self._used.add(chosen)
        return chosen

    def add_compartment(self, wish: str, size: float = 1.0) -> str:
        compartment = self._model.createCompartment()
        compartment.setSize(size)
        compartment.setSpatialDimensions(3)
        compartment.setConstant(True)
        return self._identify(compartment, wish, "")

    def add_parameter(
        self, wish: str, value: Expr | float = 0.0, *, name: str = "", rule: Expr | None = None
    ) -> str:
        """A constant, an initial assignment (if `value` is an expression), or an assignment `rule`."""
        parameter = self._model.createParameter()
        parameter.setConstant(rule is None)
        chosen = self._identify(parameter, wish, name)
        if rule is not None:
            self._add_rule(chosen, rule)
        elif isinstance(value, Expr):
            self._add_initial_assignment(chosen, value)
        else:
            parameter.setValue(float(value))
        return chosen

    def add_species(self, wish: str, compartment: str, initial: Expr | float = 0.0, *, name: str = "") -> str:
        """A concentration."""
        species = self._model.createSpecies()
        species.setCompartment(compartment)
        species.setHasOnlySubstanceUnits(False)
        species.setBoundaryCondition(False)
        species.setConstant(False)
        chosen = self._identify(species, wish, name)
        self._species.add(chosen)
        if isinstance(initial, Expr):
            self._add_initial_assignment(chosen, initial)
        else:
            species.setInitialConcentration(float(initial))
        return chosen

    def add_reaction(
        self,
        wish: str,
        reactants: Mapping[str, float],
        products: Mapping[str, float],
        rate: Expr,
        *,
        name: str = "",
    ) -> str:
        """`rate` is in amount per time. Other species in it become modifiers."""
        reaction = self._model.createReaction()
        reaction.setReversible(False)
        reaction.setFast(False)
        for create, side in ((reaction.createReactant, reactants), (reaction.createProduct, products)):
            for species, count in side.items():
                reference = create()
                reference.setSpecies(species)
                reference.setStoichiometry(float(count))
                reference.setConstant(True)
        for species in symbols([rate]):
            if species in self._species and species not in reactants and species not in products:
                reaction.createModifier().setSpecies(species)
        reaction.createKineticLaw().setMath(to_ast(rate))
        return self._identify(reaction, wish, name)

    def add_event(self, wish: str, trigger: Expr, assignments: Mapping[str, Expr | float]) -> str:
        """An event that also fires at the start if its trigger is true then."""
        event = self._model.createEvent()
        event.setUseValuesFromTriggerTime(True)
        condition = event.createTrigger()
        condition.setInitialValue(False)
        condition.setPersistent(True)
        condition.setMath(to_ast(trigger))
        for target, value in assignments.items():
            self._element(target).setConstant(False)
            assignment = event.createEventAssignment()
            assignment.setVariable(target)
            assignment.setMath(to_ast(value if isinstance(value, Expr) else number(value)))
        return self._identify(event, wish, "")

    def set_initial(self, target: str, value: Expr | float) -> None:
        """Replace the initial value of an id, as that id is valued in SBML's mathematics."""
        self._model.removeInitialAssignment(target)
        element = self._element(target)
        if isinstance(value, Expr):
            self._add_initial_assignment(target, value)
        elif target in self._species:
            is_amount = element.getHasOnlySubstanceUnits()
            (element.setInitialAmount if is_amount else element.setInitialConcentration)(float(value))
        else:
            setters = {"parameter": "setValue", "compartment": "setSize"}
            getattr(element, setters.get(element.getElementName(), "setStoichiometry"))(float(value))

    def set_rule(self, target: str, rule: Expr) -> None:
        """Make an existing id follow an assignment rule."""
        self._model.removeInitialAssignment(target)
        self._model.removeRuleByVariable(target)
        self._element(target).setConstant(False)
        self._add_rule(target, rule)

    def set_input(self, target: str, courses: Sequence[Course]) -> str:
        """Make an existing id follow one of these courses. Return the new selector, which is at 0."""
        if len(courses) == 1:  # a choice needs two
            courses = [*courses, constant(courses[0].pieces[0, 0])]
        selector = self.add_parameter(f"{target}_course", 0, name=f"number of the course of {target}")
        self.set_rule(target, ZERO)
        self._model.getRuleByVariable(target).setMetaId(f"{RULE_MARK}{selector}")
        if target in self._species:
            self._element(target).setBoundaryCondition(True)
        self._inputs[target] = rule_mathematics(selector, courses)
        return selector

    def remove_parameter(self, name: str) -> None:
        """One that nothing else uses, with its rule."""
        self._model.removeRuleByVariable(name)
        self._model.removeParameter(name)

    def keep_past_events(self) -> None:
        """Events whose triggers are true at the start count as having fired."""
        for event in self._model.getListOfEvents():
            if event.isSetTrigger():
                event.getTrigger().setInitialValue(True)

    def start_at(self, time: float) -> None:
        """Put a clock that starts at `time` in place of SBML's time, which tools take to start at 0."""
        self._clock = self.add_parameter("clock", time, name="time of the experiment")
        self._element(self._clock).setConstant(False)
        rule = self._model.createRateRule()
        rule.setVariable(self._clock)
        rule.setMath(to_ast(ONE))

    def add_note(self, text: str) -> None:
        self._model.appendNotes(
            f'<body xmlns="http://www.w3.org/1999/xhtml"><p>{escape(_printable(text))}</p></body>'
        )

    def to_sbml(self) -> str:
        text = put_back(libsbml.writeSBMLToString(self._document), self._inputs)
        return ANY_TIME_TAG.sub(f"<ci>{self._clock}</ci>", text) if self._clock else text

    def _element(self, name: str) -> Any:
        model = self._model
        for find in (model.getParameter, model.getSpecies, model.getCompartment, model.getSpeciesReference):
            if (element := find(name)) is not None:
                return element
        raise KeyError(name)

    def _identify(self, element: Any, wish: str, name: str) -> str:
        chosen = self.new_id(wish)
        element.setId(chosen)
        if name or chosen != wish:
            element.setName(_printable(name or wish))
        return chosen

    def _add_rule(self, target: str, rule: Expr) -> None:
        element = self._model.createAssignmentRule()
        element.setVariable(target)
        element.setMath(to_ast(rule))

    def _add_initial_assignment(self, target: str, value: Expr) -> None:
        element = self._model.createInitialAssignment()
        element.setSymbol(target)
        element.setMath(to_ast(value))


def _printable(text: str) -> str:
    """XML cannot hold control characters."""
    return "".join(character if character.isprintable() else " " for character in text)
