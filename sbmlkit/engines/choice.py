"""Which engine runs a model, and why."""

from functools import lru_cache

from sbmlkit.engines.protocol import Engine
from sbmlkit.engines.stepper import Stepper
from sbmlkit.errors import InputError, require
from sbmlkit.problem.model import Model


def _compiled(model: Model) -> Engine:
    from sbmlkit.engines.compiled.engine import CompiledEngine

    return CompiledEngine(model)


def _roadrunner(model: Model) -> Engine:
    from sbmlkit.engines.reference.engine import RoadRunnerEngine

    return RoadRunnerEngine(model)


# In the order that `auto` tries them. One that cannot take a model raises an InputError with the reason.
_MAKERS = {"compiled": _compiled, "roadrunner": _roadrunner}
ENGINES = ("auto", *_MAKERS)


@lru_cache(maxsize=16)
def stepper_for(model: Model, engine: str = "auto") -> Stepper:
    """`auto` is the first engine that covers every feature of the model."""
    require(engine in ENGINES, f"There is no engine {engine!r}, only {', '.join(ENGINES)}.")
    *preferred, last = _MAKERS
    reason = "it covers every feature of the model" if engine == "auto" else "it was asked for"
    for name in (name for name in preferred if engine in ("auto", name)):
        try:
            return Stepper(_MAKERS[name](model), reason, stepper_for)
        except InputError as error:
            reason = f"the {name} engine cannot take this model, as {str(error).rstrip('.')}"
            require(engine == "auto", f"T{reason[1:]}. Use the engine {last!r} or 'auto'.")
    return Stepper(_MAKERS[last](model), reason, stepper_for)
