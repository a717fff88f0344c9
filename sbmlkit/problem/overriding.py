"""Making an id of a model follow a new formula, in which what it was before can still be used."""

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby

from sbmlkit.problem.builder import SbmlBuilder
from sbmlkit.problem.changes import Change, acts_once
from sbmlkit.problem.expression import Expr, apply, substitute, symbol, symbols
from sbmlkit.problem.mathml import to_ast
from sbmlkit.problem.model import Model


class OverridingBuilder(SbmlBuilder):
    """`moved` names the new constant that holds the value of each constant that now follows a rule."""

    def __init__(self, model: Model) -> None:
        super().__init__(model.sbml)
        self._original = model
        self.moved: dict[str, str] = {}

    def override(self, target: str, rule: Callable[[Expr], Expr]) -> None:
        """A constant, an id with an assignment rule, or a flux becomes `rule(what it was)`."""
        model = self._model
        before = self.add_parameter(f"{target}_own")
        if (reaction := model.getReaction(target)) is not None:
            law = reaction.getKineticLaw() or reaction.createKineticLaw()
            self.set_rule(before, symbol(target))
            rate = law.getMath().deepCopy() if law.isSetMath() else to_ast(0 * symbol(target))
            while (local := law.removeLocalParameter(0)) is not None:
                rate.renameSIdRefs(
                    local.getId(), self.add_parameter(f"{target}_{local.getId()}", local.getValue())
                )
            model.getRuleByVariable(before).setMath(rate)
            law.setMath(to_ast(symbol(self.add_parameter(f"{target}_changed", rule=rule(symbol(before))))))
            return
        if (earlier := model.getRuleByVariable(target)) is not None:
            earlier.setVariable(before)
            self._element(before).setConstant(False)
            if target in self._inputs:
                self._inputs[before] = self._inputs.pop(target)
        else:
            self._move_constant(target, before)
        self.set_rule(target, rule(symbol(before)))

    def make_changes(
        self, changes: Sequence[Change], switch: Callable[[Change], str], table: Mapping[str, float]
    ) -> None:
        """`switch` gives the id that turns from 0 to 1 when a change is due. `table` has the values of
        parameters that the model may lack."""
        used = symbols(part for change in changes for part in (symbol(change.target), change.formula))
        for name in used:
            if name in table and self._model.getElementBySId(name) is None:
                self.add_parameter(name, table[name])
        once = [change for change in changes if acts_once(self._original, change.target)]
        for change in (change for change in changes if change not in once):
            due = apply("lt", 0.5, symbol(switch(change)))
            self.override(change.target, lambda own, change=change, due=due: _changed(change, due, own))  # type: ignore[misc]
        for _, group in groupby(once, lambda change: change.time):
            together = list(group)
            due = apply("lt", 0.5, symbol(switch(together[0])))
            self.add_event("change", due, {change.target: change.formula for change in together})

    def _move_constant(self, target: str, before: str) -> None:
        initial = self._original.initial.get(target)
        if initial is None:  # it came from the parameter table
            self.set_initial(before, self._element(target).getValue())
        else:
            self.set_initial(before, initial.value if initial.op == "number" else initial)
        for event in self._model.getListOfEvents():
            if (assignment := event.getEventAssignment(target)) is not None:
                assignment.renameSIdRefs(target, before)
                self._element(before).setConstant(False)
        self.moved[target] = before


def _changed(change: Change, due: Expr, own: Expr) -> Expr:
    return apply("select", due, substitute([change.formula], {change.target: own})[0], own)
