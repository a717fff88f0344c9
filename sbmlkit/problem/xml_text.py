"""SBML as text, before libSBML sees it: its limits, and the parts that have no bearing on a simulation."""

import re
from typing import Any
from xml.parsers import expat

from sbmlkit.errors import InputError

# libSBML and Antimony recurse into formulas, and a long sum is a deep tree to them.
MAX_XML_DEPTH = 1000
MAX_OPERANDS = 5000

_DECORATION = re.compile(
    r"<(?:!--.*?-->|!\[CDATA\[.*?\]\]>|(/?)(?:[\w.-]+:)?+(notes|annotation|listOfLayouts|listOfGroups)"
    r"""(?:\s(?:[^>"']|"[^"]*"|'[^']*')*|/)?>)""",
    re.DOTALL,
)


def require_well_formed(text: str) -> None:
    """libSBML expands entities without limit, so look first."""
    parser = expat.ParserCreate()

    def refuse_entity(*_: Any) -> None:
        raise InputError(f"line {parser.CurrentLineNumber} declares an XML entity, which SBML does not use.")

    parser.EntityDeclHandler = refuse_entity
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise InputError(f"it is not well-formed XML: {error}.") from None


def undecorated(text: str) -> str:
    """Well-formed SBML without its notes, annotations, layouts and groups. Lines keep their numbers."""
    kept, depth, position = [], 0, 0
    for tag in _DECORATION.finditer(text):
        if tag[2]:
            if not depth:
                kept.append(text[position : tag.start()])
                position = tag.start()
            depth += -1 if tag[1] else not tag[0].endswith("/>")
            if not depth:
                kept.append("\n" * text.count("\n", position, tag.end()))
                position = tag.end()
    return re.sub(
        r"<(?:\w+:)?sbml\s[^>]*>", _without_decoration_packages, "".join(kept) + text[position:], count=1
    )


def _without_decoration_packages(root: re.Match[str]) -> str:
    """COPASI declares them in Level 2 files too, where they are not allowed."""
    tag = root[0]
    for prefix in re.findall(r"""xmlns:(\w+)\s*=\s*["'][^"']*/(?:layout|render|groups|bcb)/""", tag):
        tag = re.sub(rf"""(?<=\s)(?:xmlns:{prefix}|{prefix}:\w+)\s*=\s*["'][^"']*["']""", "", tag)
    return tag


def require_within_limits(text: str) -> None:
    """libSBML recurses into well-formed XML without limit."""
    if text.count("<") - text.count("</") < MAX_XML_DEPTH:
        return
    parser = expat.ParserCreate()
    open_elements: list[list[int]] = [[0, 0]]  # the children of each so far, and the tallest of them

    def descend(*_: Any) -> None:
        open_elements.append([0, 0])
        if len(open_elements) > MAX_XML_DEPTH:
            raise InputError(
                f"line {parser.CurrentLineNumber} nests deeper than the limit of {MAX_XML_DEPTH}."
            )

    def ascend(tag: str) -> None:
        children, height = open_elements.pop()
        height += children if tag.endswith("apply") else 0
        if height > MAX_OPERANDS:
            raise InputError(
                f"the formula that ends on line {parser.CurrentLineNumber} has more than the limit of "
                f"{MAX_OPERANDS} terms in a row. Split it with assignment rules."
            )
        parent = open_elements[-1]
        parent[0] += 1
        if height > parent[1]:
            parent[1] = height

    parser.StartElementHandler, parser.EndElementHandler = descend, ascend
    parser.Parse(text, True)
