"""Mappings and data frames that refuse an edit, and say how to make the change."""

import copy
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Generic, NoReturn, TypeVar

import pandas as pd

Key = TypeVar("Key")
Value = TypeVar("Value")


def _refuse(*_: Any, **__: Any) -> NoReturn:
    raise TypeError(
        "A problem cannot be edited in place. Edit a .copy() of the table, and make a new problem with "
        "with_measurements or with_tables; or use with_parameters, with_priors or with_settings."
    )


class FrozenDict(dict[Key, Value]):
    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)


class _ReadingIndexer:
    __setitem__ = _refuse

    def __init__(self, indexer: Any) -> None:
        self._indexer = indexer

    def __getitem__(self, key: Any) -> Any:
        return self._indexer[key]

    def __call__(self, axis: Any = None) -> "_ReadingIndexer":
        return _ReadingIndexer(self._indexer(axis=axis))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._indexer, name)


def _reading(name: str) -> Any:
    return property(lambda frame: _ReadingIndexer(getattr(pd.DataFrame, name).fget(frame)))


class FrozenFrame(pd.DataFrame):
    """Whatever is computed from one, such as its copy, is an ordinary data frame."""

    __setitem__ = __delitem__ = insert = isetitem = update = _update_inplace = _refuse
    loc, iloc, at, iat = map(_reading, ("loc", "iloc", "at", "iat"))

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_") and name in ("index", "columns", *self.columns):
            _refuse()
        super().__setattr__(name, value)


def frozen_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """A copy, so that even an edit that gets past the refusals changes nothing else."""
    return FrozenFrame(frame.copy())


class FrozenFrames(Mapping[str, pd.DataFrame]):
    __setitem__ = __delitem__ = _refuse

    def __init__(self, frames: Mapping[str, pd.DataFrame]) -> None:
        is_frozen = isinstance(frames, FrozenFrames)
        self._frames: dict[str, pd.DataFrame] = (
            frames._frames if is_frozen else {name: frame.copy() for name, frame in frames.items()}  # type: ignore[attr-defined]
        )

    def __getitem__(self, name: str) -> pd.DataFrame:
        return frozen_frame(self._frames[name])

    def __contains__(self, name: object) -> bool:
        return name in self._frames

    def __iter__(self) -> Iterator[str]:
        return iter(self._frames)

    def __len__(self) -> int:
        return len(self._frames)

    def __repr__(self) -> str:
        return f"<tables: {', '.join(self)}>"


def frozen_settings(value: Any) -> Any:
    if isinstance(value, Mapping):
        return FrozenDict({key: frozen_settings(item) for key, item in value.items()})
    return copy.deepcopy(value)


class Copied(Generic[Value]):
    """A field of a frozen dataclass that keeps a copy of what it is given, and hands out copies of that."""

    def __init__(self, make_copy: Callable[[Value], Value], *default: Value) -> None:
        self._copy, self._default = make_copy, default

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, holder: object, owner: type) -> Value:
        if holder is not None:
            return self._copy(vars(holder)[self._name])
        if not self._default:  # a dataclass asks the class for the field's default
            raise AttributeError(self._name)
        return self._default[0]

    def __set__(self, holder: object, value: Value) -> None:
        vars(holder)[self._name] = self._copy(value)
