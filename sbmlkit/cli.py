"""The command line. Each command is a thin call of the public function of the same name."""

import atexit
import gc
import io
import signal
import sys
import threading
from collections.abc import Callable
from importlib import import_module
from inspect import isfunction
from pathlib import Path
from typing import Annotated

import typer

import sbmlkit
from sbmlkit.errors import InputError, RunError
from sbmlkit.garbage import rare_collections


def _commands() -> dict[str, Callable[..., None]]:
    """Each command.py defines functions named after public ones, and imports nothing heavy at the top."""
    package = Path(__file__).parent
    folders = (file.parent.relative_to(package) for file in package.rglob("command.py"))
    modules = [import_module(".".join(["sbmlkit", *folder.parts, "command"])) for folder in folders]
    functions = {name: item for module in modules for name, item in vars(module).items() if isfunction(item)}
    return {name: functions[name] for name in dir(sbmlkit) if name in functions}


COMMANDS = _commands()

app = typer.Typer(
    help="Fit SBML models, find drifting parameters, grow signalling networks, recover transcription rates.",
    epilog="With your own model and data, begin with init. Then run fit or adapt.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"sbmlkit {sbmlkit.__version__}")
        raise typer.Exit


@app.callback()
def _group(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Typer takes the options that stand before a command from this function."""


for _name, _command in COMMANDS.items():
    app.command(_name)(_command)


def _interrupt_again(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops an exception that is raised in a finaliser or a library's callback, and so Ctrl-C too."""
    number = {KeyboardInterrupt: signal.SIGINT, SystemExit: signal.SIGTERM}.get(lost.exc_type)
    if number is None:
        sys.__unraisablehook__(lost)
    else:
        threading.Timer(0.01, signal.raise_signal, [number]).start()


@rare_collections()
def main(arguments: list[str] | None = None) -> None:
    """Exit with 0, 2 for bad input, or 1 for a failed run."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # users' names may not fit the terminal's encoding
    atexit.register(gc.freeze)  # or Python would search all the libraries for garbage as it exits
    if arguments is None:  # the process is ours
        sys.unraisablehook = _interrupt_again
        for unused in ("amici", "petab"):  # pyPESTO imports them if it can, which takes over a second
            sys.modules.setdefault(unused, None)  # type: ignore[arg-type]
    # Batch systems end a job with SIGTERM. As an exit, it lets temporary files and locks be cleared away.
    default = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(arguments, prog_name="sbmlkit")
    except (InputError, RunError, OSError, MemoryError) as error:
        print(f"Error: {str(error) or type(error).__name__}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    finally:
        signal.signal(signal.SIGTERM, default)
