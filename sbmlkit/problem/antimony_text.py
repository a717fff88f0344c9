"""Antimony to SBML, through a library that keeps global state and looks for imports in the working folder."""

import re
import tempfile
import threading
from collections import Counter, defaultdict
from functools import lru_cache
from itertools import accumulate
from pathlib import Path

from sbmlkit.errors import InputError, require
from sbmlkit.problem.submodels import require_flattenable
from sbmlkit.problem.xml_text import MAX_OPERANDS, MAX_XML_DEPTH, require_well_formed, require_within_limits
from sbmlkit.tables.files import read_text

MAX_ANTIMONY_SUBMODELS = 4000  # its library takes a quarter of a megabyte for each
MAX_IMPORT_DEPTH = 50

_LIBRARY = threading.Lock()
# An import, or else text in which the word would be no import.
_IMPORT_OR_PROSE = re.compile(
    r'\bimport\s+"([^"\n]*)"|"[^"\n]*"|(?:#|//)[^\n]*|/\*.*?(?:\*/|\Z)|```.*?(?:```|\Z)', re.DOTALL
)


def antimony_to_sbml(text: str, name: str = "the model", file: Path | None = None) -> str:
    """Imports are found beside `file`, or in the working folder if the text comes from no file."""
    return (_translate if "import" in text else _translate_once)(text, name, file)


def _translate(text: str, name: str, file: Path | None) -> str:
    import antimony

    with tempfile.TemporaryDirectory(prefix="sbmlkit-") as scratch:
        imports = _Imports(Path(scratch))
        text = imports.redirected(text, name, (file.resolve(),) if file else ())
        try:
            require_flattenable(imports.includes, imports.parts, MAX_ANTIMONY_SUBMODELS)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        with _LIBRARY:
            antimony.clearPreviousLoads()
            if antimony.loadAntimonyString(text) >= 0:
                return antimony.getSBMLString(antimony.getMainModuleName())
            try:
                reason = antimony.getLastError()
            except UnicodeDecodeError as error:  # it quotes half of the character that it stopped at
                reason = error.object.decode(errors="replace")
    for original, copy in imports.copies.items():
        reason = reason.replace(copy.as_posix(), str(original))
    raise InputError(f"{name} is neither SBML nor valid Antimony: {reason}")


_translate_once = lru_cache(maxsize=16)(_translate)  # it takes far longer than a simulation


class _Imports:
    """Reads and checks each imported file, and leaves the library a copy at an absolute path."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self.copies: dict[Path, Path] = {}
        self.includes: dict[str, list[str]] = defaultdict(list)
        self.parts: Counter[str] = Counter()

    def redirected(self, text: str, name: str, importers: tuple[Path, ...]) -> str:
        def redirect(match: re.Match[str]) -> str:
            if match[1] is None:
                return match[0]
            file = ((importers[-1].parent if importers else Path()) / match[1]).resolve()
            require(file.is_file(), f"{name} imports {match[1]!r}, but there is no file {file}.")
            require(
                file not in importers and len(importers) < MAX_IMPORT_DEPTH,
                f"{name} imports {match[1]!r} in a circle, or more than {MAX_IMPORT_DEPTH} levels deep.",
            )
            return f'import "{self._copy(file, importers).as_posix()}"'

        require("\0" not in text, f"{name} is not text. Save it as UTF-8.")
        self._survey(_IMPORT_OR_PROSE.sub("", text), name)
        return _IMPORT_OR_PROSE.sub(redirect, text)

    def _copy(self, file: Path, importers: tuple[Path, ...]) -> Path:
        if file not in self.copies:
            text = read_text(file)
            if text.lstrip().startswith("<"):
                try:
                    require_well_formed(text := text.lstrip())
                    require_within_limits(text)
                except InputError as error:
                    raise InputError(f"{file}: {error}") from None
            else:
                text = self.redirected(text, str(file), (*importers, file))
            self.copies[file] = self._scratch / f"import{len(self.copies)}.txt"
            self.copies[file].write_text(text, encoding="utf-8")
        return self.copies[file]

    def _survey(self, code: str, name: str) -> None:
        """Check each statement's size, and note which models it includes."""
        module = ""
        for statement in re.split(r"(?<!\\)[\n;]", code):
            _require_readable(statement, name)
            if begun := re.match(r"\s*(?:model|module)\s+\*?\s*(\w+)\s*(?:\([^()]*\))?", statement):
                module, statement = begun[1], statement[begun.end() :]
            included = re.match(r"\s*(?:\w+\s*:\s*)?(\w+)\s*\([^()]*\)\s*(?:,|end\b|$)", statement)
            if included and included[1] != module:
                self.includes[module].append(included[1])
            self.parts[module] += bool(statement.strip())
            if re.search(r"\bend\s*$", statement):
                module = ""


def _require_readable(statement: str, name: str) -> None:
    depth = max(accumulate(1 if mark == "(" else -1 for mark in re.findall("[()]", statement)), default=0)
    depth += len(re.findall(r"[-/^!%]", statement))  # each of these nests what comes before it
    operators = len(re.findall(r"[+*&|<>=,]" if "(" in statement else r"[+*&|<>=]", statement))
    require(
        depth <= MAX_XML_DEPTH and operators <= MAX_OPERANDS,
        f"{name}: {statement.strip()[:40]!r}... is beyond the limits of a formula, "
        f"{MAX_XML_DEPTH} levels and {MAX_OPERANDS} operators. Split it with assignment rules.",
    )
