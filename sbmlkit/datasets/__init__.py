"""Public data sets, fetched from their origin. None of them ships with the package.

Each name in `NAMES` is a module of this package with:

- `CREDIT`: whom to cite, and under what terms;
- `files(**options) -> list[RemoteFile]`: what to fetch;
- `convert(paths, **options) -> dict[str, DataFrame]`: the tables to save, from those files by name.
"""

NAMES = ("humphrey2013", "omnipath", "spellman1998")
