"""Expressions as routines: lists of operations on one file of registers.

A routine is ready at once, as it is interpreted: each operation names the code that does it, and that code
jumps to the next one's. A routine that is run very often becomes machine code of its own, by changing its
first word. Both forms are made from the same instructions, so they give the same bits.
"""

import struct
import threading
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from itertools import product

import numpy as np

from sbmlkit.engines.compiled.kernels.records import TRACED
from sbmlkit.engines.compiled.machine_code import INSTRUCTIONS, SIMPLE_POWERS, Library
from sbmlkit.jit.lanes import aligned_zeros, padded
from sbmlkit.jit.pointers import address
from sbmlkit.problem.expression import Expr, in_order

NAMES = tuple(dict.fromkeys([*TRACED, *INSTRUCTIONS]))
NUMBERS = {name: number for number, name in enumerate(NAMES)}
_OPERANDS = [sum(f"{{{k}}}" in INSTRUCTIONS[name] for k in range(3)) for name in NAMES]
_END = len(NAMES)
_PAIRED = [NUMBERS[name] for name in ("add", "sub", "mul", "div", "neg", "sub_product")]  # the commonest
# Machine code takes about as long to make as it saves in this many runs, whatever the routine's length.
RUNS_BEFORE_COMPILING = 20_000
_PER_PART = 200  # LLVM's time grows faster than a function's length
_LONGEST_COMPILED = 10_000  # longer code takes seconds to make, and does not stay in the processor's cache

Scope = dict[Expr, int]  # the register of each node that has been computed


class Routine:
    """`operations` are rows of five: the number of the operation, its target and its three operands."""

    def __init__(self, operations: Sequence[int] | np.ndarray) -> None:
        self.operations = np.array(operations, dtype=np.int64).reshape(-1, 5)
        handlers, numbers = _interpreter()[1], np.full(len(self.operations) + 2, _END)
        numbers[:-2] = self.operations[:, 0]
        self._words = np.empty((len(self.operations) + 1, 3), dtype=np.int64)
        self._words[:, 0] = handlers[numbers[:-1], numbers[1:]]
        self._words.view(np.int32)[:-1, 2:] = self.operations[:, 1:]
        self.address = address(self._words)

    def replace_by(self, function: int) -> None:
        self._words[0, 0] = function


class Assembler:
    """Hands out registers, and writes routines on them."""

    def __init__(self) -> None:
        self.size = 0
        self.symbols: dict[str, int] = {}
        self.routines: list[Routine] = []
        self._numbers: dict[Expr, int] = {}
        self._reserved: list[range] = []
        self._varying: set[int] = set()
        self._hoisted: list[int] = []
        self._lock = threading.Lock()
        self.library: Library | None = None

    def reserve(self, count: int, names: Iterable[str] = (), varying: bool = False) -> int:
        """The first of `count` registers that may be seen in lanes. The leading ones stand for `names`."""
        first = padded(self.size)
        self.size = first + padded(count)
        self._reserved.append(range(first, self.size))
        self.name(first, names, varying)
        return first

    def name(self, first: int, names: Iterable[str], varying: bool = False) -> None:
        """`varying` symbols change more often than `preparation` is run."""
        for register, name in enumerate(names, first):
            self.symbols[name] = register
            if varying:
                self._varying.add(register)

    def number(self, node: Expr) -> int:
        if node not in self._numbers:
            self._numbers[node], self.size = self.size, self.size + 1
        return self._numbers[node]

    def leaf(self, node: Expr) -> int:
        """The register of a symbol or a number."""
        return self.symbols[node.name] if node.name else self.number(node)

    def write(self, outputs: Sequence[Expr], targets: Iterable[int], scope: Scope | None = None) -> Routine:
        """A routine that puts `outputs` in the registers `targets`.

        With a `scope`, it uses what earlier routines of that scope computed, and leaves what does not vary
        to `preparation`.
        """
        hoists, places = scope is not None, {} if scope is None else scope
        pairs, code = list(zip(outputs, targets, strict=False)), list[int]()
        varying, hoisted = self._varying, self._hoisted
        wanted = dict(reversed(pairs))
        for node in in_order(outputs, known=places):
            op, args = node.op, node.args
            if not args:
                places[node] = self.leaf(node)
                continue
            a, c = places[args[0]], places[args[-1]]
            b = places[args[1]] if len(args) == 3 else c
            if op == "pow":
                op = SIMPLE_POWERS.get(args[1].value, op)
            target = wanted.get(node)
            if target is None:
                target, self.size = self.size, self.size + 1
            places[node] = target
            if not hoists or a in varying or b in varying or c in varying:
                code += (NUMBERS[op], target, a, b, c)
                varying.add(target)
            else:
                hoisted += (NUMBERS[op], target, a, b, c)
        for node, target in pairs:
            if (source := places[node]) != target:
                into = hoisted if hoists and source not in varying else code
                into += [NUMBERS["copy"], target, source, source, source]
        return self.add(code)

    def add(self, operations: Sequence[int] | np.ndarray) -> Routine:
        self.routines.append(Routine(operations) if len(operations) else _idle())
        return self.routines[-1]

    def preparation(self) -> Routine:
        """What the routines written so far leave to be done before they are run."""
        return self.add(self._hoisted)

    def new_registers(self) -> np.ndarray:
        registers = aligned_zeros(1, self.size)[0]
        registers[list(self._numbers.values())] = [node.value for node in self._numbers]
        return registers

    def compile(self, routines: Sequence[Routine]) -> None:
        """Turn these into machine code, once."""
        with self._lock:  # a second library would free the code that another thread is running
            if self.library is None:
                self.library = self._compiled(routines)

    def _compiled(self, routines: Sequence[Routine]) -> Library:
        kept = {register for reserved in self._reserved for register in reserved}
        for routine in self.routines:
            kept |= set(routine.operations[:, 2:].ravel().tolist()) - set(routine.operations[:, 1].tolist())
        named = {f"r{k}": r for k, r in enumerate(routines) if 0 < len(r.operations) <= _LONGEST_COMPILED}
        numbers = {register: node.value for node, register in self._numbers.items()}
        source = "".join(_source(name, r.operations.tolist(), kept, numbers) for name, r in named.items())
        library = Library(source, list(named), optimised=False)
        for routine, function in zip(named.values(), library.addresses, strict=True):
            routine.replace_by(function)
        return library


@cache
def _idle() -> Routine:
    return Routine([])


@cache
def _interpreter() -> tuple[Library, np.ndarray]:
    """The code to run for an operation, by its number and that of the next. It does a common pair at once."""
    groups = [(), *((number,) for number in range(len(NAMES))), *product(_PAIRED, repeat=2)]
    names = [f"op{k}" for k in range(len(groups))]
    library = Library("".join(map(_handler, names, groups)), names)
    handlers = np.full((_END + 1, _END + 1), library.addresses[0])
    for group, code in zip(groups[1:], library.addresses[1:], strict=True):
        handlers[group] = code
    return library, handlers


def _handler(name: str, numbers: tuple[int, ...]) -> str:
    """Code that does these operations and jumps to the next one's. Without any, it ends the routine."""
    lines = [f"define void @{name}(ptr %code, ptr %file) nounwind {{"]
    for position, number in enumerate(numbers):
        first = 6 * position + 2  # in half words
        for k in range(first, first + 1 + _OPERANDS[number]):
            lines += [
                f"%at{k} = getelementptr i32, ptr %code, i64 {k}",
                f"%short{k} = load i32, ptr %at{k}",
                f"%index{k} = zext i32 %short{k} to i64",
                f"%p{k} = getelementptr double, ptr %file, i64 %index{k}",
                f"%v{k} = load double, ptr %p{k}" if k > first else "",
            ]
        operands = (f"%v{first + k}" for k in (1, 2, 3))
        lines.append(INSTRUCTIONS[NAMES[number]].format(*operands, r=f"%v{first}"))
        lines.append(f"store double %v{first}, ptr %p{first}")
    if numbers:
        lines += [
            f"%next = getelementptr i64, ptr %code, i64 {3 * len(numbers)}",
            "%handler = load ptr, ptr %next",
            "musttail call void %handler(ptr %next, ptr %file)",
        ]
    return "\n".join([*lines, "ret void\n}\n"])


def _source(
    name: str, operations: list[list[int]], kept: Collection[int], numbers: Mapping[int, float]
) -> str:
    """Only registers that are `kept`, or that a later part reads, are stored."""
    last_read = {register: k for k, operation in enumerate(operations) for register in operation[2:]}
    starts, source = range(0, len(operations), _PER_PART), ""
    for start in starts:
        part, values, lines = operations[start : start + _PER_PART], dict[int, str](), []
        last_written = {operation[1]: k for k, operation in enumerate(part)}
        for k, (number, target, *operands) in enumerate(part):
            for register in operands[: _OPERANDS[number]]:
                if register in numbers:
                    values[register] = "0x" + struct.pack(">d", numbers[register]).hex()
                elif register not in values:
                    values[register] = f"%in{register}"
                    lines.append(f"%p{register} = getelementptr double, ptr %file, i64 {register}")
                    lines.append(f"%in{register} = load double, ptr %p{register}")
            lines.append(INSTRUCTIONS[NAMES[number]].format(*map(values.get, operands), r=f"%v{k}"))
            values[target] = f"%v{k}"
            if last_written[target] == k and (
                target in kept or last_read.get(target, 0) >= start + len(part)
            ):
                lines.append(f"%o{k} = getelementptr double, ptr %file, i64 {target}")
                lines.append(f"store double %v{k}, ptr %o{k}")
        if start + _PER_PART in starts:
            lines.append(f"musttail call void @{name}.{start + _PER_PART}(ptr %code, ptr %file)")
        head = f"define void @{name}{f'.{start}' if start else ''}(ptr %code, ptr %file) nounwind {{"
        source += "\n".join([head, *lines, "ret void\n}\n"])
    return source
