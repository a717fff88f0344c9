"""The lipid class in a name, as lipidomics software writes it."""

import re
from collections import Counter
from collections.abc import Sequence

OTHER = "other"
# With fewer lipids, a cluster's subject terms fit it exactly and its error scale is lost.
SMALLEST_CLASS = 3

_NAME = re.compile(
    r"""
    (?P<head>Hex\dCer|G[MDT]\d|[A-Za-z]{1,20}?(?:-[A-Za-z]{2,20}?)?)
    (?:\s?\(OH\))?
    (?:[\s(_.-]+(?P<ether>[OP]|ae)|\s+aa?)?
    (?:[\s(_.-]*[dtm]?\d{1,2}:\d | \s+C\d{1,2}:\d | (?P<mark>[_.])[dtm]?\d{1,2}(?P=mark)\d)
    """,
    re.VERBOSE,
)
_SYNONYMS = {
    "tag": "tg",
    "dag": "dg",
    "mag": "mg",
    "choe": "ce",
    "che": "ce",
    "gpcho": "pc",
    "gpetn": "pe",
    "gpgro": "pg",
    "gpser": "ps",
    "gpins": "pi",
    "gpa": "pa",
    "lysopc": "lpc",
    "lysope": "lpe",
}


def lipid_class(name: str) -> str | None:
    """Return "TG" for "TG(52:2)" and "PC O" for the ether lipid "PC O-34:1"; None if there is no class."""
    found = _NAME.match(name)
    if found is None:
        return None
    head = found["head"]
    if head.startswith("GP") and re.search(r"[(/]0:0", name):
        head = f"Lyso{_SYNONYMS.get(head.lower(), head).upper()}"
    ether = found["ether"] or re.search(r"\d:\d+[ep]\b", name.replace("_", "/"))
    return f"{head} O" if ether else head


def clusters_by_class(names: Sequence[str]) -> list[str]:
    """Return each lipid's class, with unreadable names and very small classes pooled as "other"."""
    spelling: dict[tuple[str, ...], str] = {}
    classes = []
    for name in names:
        written = lipid_class(name) or OTHER
        key = tuple(_SYNONYMS.get(word, word) for word in written.lower().split())
        classes.append(spelling.setdefault(key, written))
    sizes = Counter(classes)
    pooled = {OTHER} | {name for name, size in sizes.items() if size < SMALLEST_CLASS}
    for name in sorted(sizes, key=sizes.__getitem__):
        if 0 < sum(sizes[member] for member in pooled) < SMALLEST_CLASS:
            pooled.add(name)
    return [OTHER if name in pooled else name for name in classes]
