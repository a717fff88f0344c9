"""The command line. Each command is a thin call of the public function of the same name."""

import io
import sys
from importlib import import_module

import typer

from sbmlkit.errors import InputError, RunError

# Each is a module of this package with a function of its name. They import nothing heavy at the top.
COMMANDS = (
    "adapt",
    "init",
    "check",
    "simulate",
    "fit",
    "bounds",
    "data",
    "expand",
    "deconvolve",
    "lipoprotein",
    "export",
    "reproduce",
)

app = typer.Typer(
    help="Fit SBML models, find drifting parameters, grow signalling networks, recover transcription rates.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback()
def _group() -> None:
    pass


for _name in COMMANDS:
    app.command(_name)(getattr(import_module(f"sbmlkit.cli.{_name}"), _name))


def main(arguments: list[str] | None = None) -> None:
    """Exit with 0, 2 for bad input, or 1 for a failed run."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # users' names may not fit the terminal's encoding
    try:
        app(arguments, prog_name="sbmlkit")
    except (InputError, RunError, OSError, MemoryError) as error:
        print(f"Error: {str(error) or type(error).__name__}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
