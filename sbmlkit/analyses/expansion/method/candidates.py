"""Fits on trial in the default search, and the memory that keeps any from being made twice."""

from collections.abc import Callable

import numpy as np

from sbmlkit.analyses.expansion.method.kinetics.motifs import MAX_CONSTANTS

# `z` places a candidate's constants in their prior, `cost` is its misfit to the data, and `evidence` is
# -2 log of the likelihood averaged over that prior. Both are infinite for a fit that failed.
CANDIDATE = np.dtype(
    [
        *((name, np.int64) for name in ("site", "motif", "input1", "input2")),
        ("z", np.float64, MAX_CONSTANTS),
        ("cost", np.float64),
        ("evidence", np.float64),
    ]
)
_MOST_NODES, _MOST_MOTIFS = 2**19, 32
_KEY_AXES = (_MOST_NODES, _MOST_NODES, _MOST_NODES, _MOST_MOTIFS)


def keys_of(
    site: np.ndarray, motif: np.ndarray | int, input1: np.ndarray, input2: np.ndarray | int
) -> np.ndarray:
    """Return the integer that names each candidate. The arguments are broadcast together."""
    return np.ravel_multi_index((site, input1, np.add(input2, 1), motif), _KEY_AXES)


def candidate_keys(candidates: np.ndarray) -> np.ndarray:
    return keys_of(*(candidates[field] for field in ("site", "motif", "input1", "input2")))


def new_candidates(keys: np.ndarray) -> np.ndarray:
    """Return the `CANDIDATE` records of `keys`, which wait to be fitted."""
    candidates = np.zeros(len(keys), CANDIDATE)
    site, first, second, motif = np.unravel_index(keys, _KEY_AXES)
    candidates["site"], candidates["motif"] = site, motif
    candidates["input1"], candidates["input2"] = first, second - 1
    return candidates


def by_library(keys: np.ndarray) -> np.ndarray:
    """Return `keys` with those of the same parents and motif side by side, as they share their starts."""
    site, library = np.divmod(keys, np.prod(_KEY_AXES[1:]))
    return keys[np.argsort(library * _MOST_NODES + site)]


class FitMemory:
    """Most candidates are not worth finishing, and of those only the key is kept."""

    def __init__(self) -> None:
        self._tried, self._fits = np.empty(0, np.int64), np.empty(0, CANDIDATE)

    def fits(self, keys: np.ndarray, fit: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Return the finished candidates among `keys`, by site. `fit` gets the keys that are new."""
        keys = _distinct(keys)
        new = keys[~_among(keys, self._tried)]
        self._add(new, fit(new))
        return self._fits.compress(_among(candidate_keys(self._fits), keys))

    def update(self, moved: np.ndarray, model: np.ndarray) -> None:
        """Forget the fits to parents that have `moved`, a mask of the nodes. Take those of `model` as new."""
        moved, renewed = np.append(moved, False), np.sort(candidate_keys(model))

        def still_good(keys: np.ndarray) -> np.ndarray:
            _, first, second, _ = np.unravel_index(keys, _KEY_AXES)
            return np.asarray(~(moved[first] | moved[second - 1] | _among(keys, renewed)))

        self._tried = self._tried[still_good(self._tried)]
        self._fits = self._fits.compress(still_good(candidate_keys(self._fits)))
        self._add(renewed, model)

    def _add(self, keys: np.ndarray, fits: np.ndarray) -> None:
        if len(keys):
            self._tried = np.sort(np.append(self._tried, keys))
            fits = np.concatenate([self._fits, fits])
            self._fits = fits.take(np.argsort(candidate_keys(fits)))


def _distinct(keys: np.ndarray) -> np.ndarray:
    """As `np.unique`, which hashes integers and is several times slower for it."""
    keys = np.sort(keys)
    return keys[np.diff(keys, prepend=-1) > 0]


def _among(keys: np.ndarray, rising: np.ndarray) -> np.ndarray:
    return np.asarray(np.append(rising, -1)[np.searchsorted(rising, keys)] == keys)
