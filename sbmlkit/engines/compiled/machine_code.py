"""Expressions to machine code, through the LLVM that Numba is built on.

The code is a straight line of arithmetic on numbered slots, so no text of the user's reaches it, and it
compiles in milliseconds where Numba's type inference would take seconds.
"""

import struct
from collections.abc import Mapping, Sequence

import llvmlite
import llvmlite.binding as llvm

from sbmlkit.cache import load_code, save_code
from sbmlkit.problem.expression import TIME, Expr, in_order

_LIBRARY = {
    op: op for op in ("sin", "cos", "asin", "atan", "sinh", "tanh", "asinh", "acosh", "atanh", "exp", "log")
}
_LIBRARY |= {"gamma": "tgamma", "abs": "llvm.fabs.f64", "floor": "llvm.floor.f64"}
_PREAMBLE = "".join(f"declare double @{name}(double)\n" for name in [*_LIBRARY.values(), "llvm.sqrt.f64"])
# Hill coefficients are often small whole numbers, for which the library's power is ten times slower.
_PREAMBLE += """declare double @pow(double, double)
define internal double @power(double %a, double %b) nounwind {
  %square = fmul double %a, %a
  %bits = bitcast double %b to i64
  switch i64 %bits, label %other [i64 u0x3FF0000000000000, label %one  i64 u0x4000000000000000, label %two
                                  i64 u0x4008000000000000, label %three  i64 u0x4010000000000000, label %four]
one: ret double %a
two: ret double %square
three: %cube = fmul double %square, %a
  ret double %cube
four: %fourth = fmul double %square, %square
  ret double %fourth
other: %any = tail call double @pow(double %a, double %b)
  ret double %any
}
"""

# The instructions of each operation. {r} names the result; {0}, {1} and {2} are the arguments.
_CHOOSE = "{r}.c = fcmp %s double {0}, {1}\n{r} = select i1 {r}.c, double %s, double %s"
INSTRUCTIONS: dict[str, str] = {
    **{op: f"{{r}} = f{op} double {{0}}, {{1}}" for op in ("add", "sub", "mul", "div")},
    **{op: f"{{r}} = call double @{name}(double {{0}})" for op, name in _LIBRARY.items()},
    **{op: _CHOOSE % (f"o{op}", "1.0", "0.0") for op in ("lt", "le")},
    **dict.fromkeys(("min", "and"), _CHOOSE % ("ult", "{0}", "{1}")),
    **dict.fromkeys(("max", "or"), _CHOOSE % ("ugt", "{0}", "{1}")),
    "eq": _CHOOSE % ("oeq", "1.0", "0.0"),
    "neg": "{r} = fneg double {0}",
    "not": "{r} = fsub double 1.0, {0}",
    "pow": "{r} = call double @power(double {0}, double {1})",
    "square": "{r} = fmul double {0}, {0}",
    "cube": "{r}.s = fmul double {0}, {0}\n{r} = fmul double {r}.s, {0}",
    "sqrt": "{r} = call double @llvm.sqrt.f64(double {0})",
    "copy": "{r} = bitcast double {0} to double",
    "add_product": "{r}.p = fmul double {1}, {2}\n{r} = fadd double {0}, {r}.p",
    "sub_product": "{r}.p = fmul double {1}, {2}\n{r} = fsub double {0}, {r}.p",
    "select": "{r}.c = fcmp une double {0}, 0.0\n{r} = select i1 {r}.c, double {1}, double {2}",
    "zero_mul": "{r}.a = fcmp oeq double {0}, 0.0\n{r}.b = fcmp oeq double {1}, 0.0\n"
    "{r}.c = or i1 {r}.a, {r}.b\n"
    "{r}.p = fmul double {0}, {1}\n{r} = select i1 {r}.c, double 0.0, double {r}.p",
}
SIMPLE_POWERS = {2.0: "square", 3.0: "cube", 0.5: "sqrt"}
_LINES_PER_PART = 2000  # LLVM's time grows faster than a function's length


class Library:
    """The named functions of some LLVM source, alive as long as this object.

    Without optimisation, LLVM takes a third of the time, and a straight line of arithmetic is nearly as fast.
    """

    def __init__(self, source: str, names: Sequence[str], optimised: bool = True) -> None:
        source = _PREAMBLE + source
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        # A generic processor, so that every machine of a cluster rounds alike.
        target = llvm.Target.from_triple(llvm.get_process_triple())
        machine = target.create_target_machine(opt=int(optimised), jit=True)
        key = f"{llvmlite.__version__} {machine.triple} {optimised}\n{source}"
        code = load_code(key)
        if code is None:
            module = llvm.parse_assembly(source)
            module.triple = machine.triple
            code = machine.emit_object(module)
            save_code(key, code)
        self._loader = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
        self._loader.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._loader.finalize_object()
        self.addresses = [self._loader.get_function_address(name) for name in names]


class MachineCode(Library):
    """Functions `void f(double time, double* inputs, double* outputs)`."""

    def __init__(self, functions: Sequence[Sequence[Expr]], slots: Mapping[str, int]) -> None:
        named = {f"f{k}": outputs for k, outputs in enumerate(functions)}
        super().__init__("".join(_function(name, named[name], slots) for name in named), list(named))


def _function(name: str, outputs: Sequence[Expr], slots: Mapping[str, int]) -> str:
    parts: list[list[str]] = [[]]
    names: dict[Expr, str] = {}
    for position, output in enumerate(outputs):
        if len(parts[-1]) > _LINES_PER_PART:
            parts.append([])
            names = {}
        for node in in_order([output], known=names):
            names[node] = _emit(node, f"%v{len(names)}", names, slots, parts[-1])
        parts[-1].append(f"%o{position} = getelementptr double, ptr %out, i64 {position}")
        parts[-1].append(f"store double {names[output]}, ptr %o{position}")
    arguments = "(double %time, ptr noalias %in, ptr noalias %out)"
    bodies = {f"{name}.{k}": lines for k, lines in enumerate(parts[1:])}
    bodies[name] = parts[0] + [f"call void @{part}{arguments}" for part in bodies]
    return "".join(
        "\n".join([f"define void @{f}{arguments} nounwind {{", *lines, "ret void\n}\n"])
        for f, lines in bodies.items()
    )


def _emit(
    node: Expr, result: str, names: Mapping[Expr, str], slots: Mapping[str, int], lines: list[str]
) -> str:
    """Append the instructions for a node, and return how to refer to its value."""
    if node.op == "number":
        return "0x" + struct.pack(">d", node.value).hex()
    if node is TIME:
        return "%time"
    if node.op == "symbol":
        template = (
            f"{{r}}.p = getelementptr double, ptr %in, i64 {slots[node.name]}\n{{r}} = load double, "
            f"ptr {{r}}.p"
        )
    else:
        template = INSTRUCTIONS[SIMPLE_POWERS.get(node.args[1].value, "pow") if node.op == "pow" else node.op]
    lines.append(template.format(*(names[arg] for arg in node.args), r=result))
    return result
