"""The ways a site can depend on its parents, each defined once.

A site has a total amount of 100, of which ``p`` is phosphorylated and ``q`` is unavailable::

    dp/dt = a (100 - p - q) - (b + to_pool) p
    dq/dt = to_pool p - from_pool q

A motif lists its constants k1, k2, ... and says what each does. The compiled fitter reads that
list as the arrays ``ROLES`` and ``INPUTS``; the SBML writer reads it through ``Motif.rate``; and
both searches try it by its size and signs. A new motif needs only its entry in ``MOTIFS``.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sbmlkit.problem.expression import ZERO, Expr

TOTAL = 100.0
MAX_CONSTANTS = 4

# What a constant does. ON and OFF add a term to a and b; HALF saturates the term of k1.
UNUSED, ON, OFF, HALF, TO_POOL, FROM_POOL = range(6)
# What it multiplies: nothing, a parent, or the square of the first.
NOTHING, FIRST, SECOND, SQUARED = range(4)
# When the published procedure tries a motif: on every parent, where those fail, or not at all.
ALWAYS, FALLBACK, NEVER = range(3)


@dataclass(frozen=True)
class Motif:
    """A rate law: the role and the input of each constant, in the order k1, k2, ...

    A motif with two inputs is a `FALLBACK`, tried on parents that act alone with the same signs.
    """

    name: str
    constants: tuple[tuple[int, int], ...]
    stage: int = FALLBACK

    def __post_init__(self) -> None:
        roles, later = [role for role, _ in self.constants], self.constants[2:]
        # The fitter's starts and its sensitivities rely on these.
        rules = {
            "k1 is ON and k2 is OFF": roles[:2] == [ON, OFF],
            f"it has at most {MAX_CONSTANTS} constants": len(roles) <= MAX_CONSTANTS,
            "a pool has TO_POOL, then FROM_POOL": [r for r in roles if r > HALF]
            in ([], [TO_POOL, FROM_POOL]),
            "HALF is k3, with the input of k1": HALF not in roles
            or (roles.count(HALF) == 1 and later[0] == (HALF, self.constants[0][1])),
        }
        if broken := [rule for rule, holds in rules.items() if not holds]:
            raise ValueError(f"The motif {self.name} can be fitted only if {' and '.join(broken)}.")

    @property
    def has_second_input(self) -> bool:
        """Whether the site has two parents."""
        return any(which == SECOND for _, which in self.constants)

    @property
    def has_pool(self) -> bool:
        """Whether the site has an unavailable state."""
        return any(role == TO_POOL for role, _ in self.constants)

    def sign(self, which: int) -> int:
        """Return +1 if input `which` raises the site, -1 if it lowers it, 0 if there is none."""
        roles = [role for role, own in self.constants if (FIRST if own == SQUARED else own) == which]
        return (ON in roles) - (OFF in roles)

    def rate(self, role: int, constants: Sequence[Expr], inputs: Sequence[Expr]) -> Expr:
        """Return the sum of the terms with `role`."""
        total = ZERO
        for j, (own_role, which) in enumerate(self.constants):
            term = constants[j]
            for parent in {NOTHING: (), SQUARED: (FIRST, FIRST)}.get(which, (which,)):
                term *= inputs[parent - FIRST]
            if j == 0 and (HALF, which) in self.constants:
                term /= constants[2] + inputs[which - FIRST]
            total += term if own_role == role else ZERO
        return total


MOTIFS = (
    Motif("phos", ((ON, FIRST), (OFF, NOTHING)), ALWAYS),
    Motif("dephos", ((ON, NOTHING), (OFF, FIRST)), ALWAYS),
    Motif("saturating", ((ON, FIRST), (OFF, NOTHING), (HALF, FIRST)), ALWAYS),
    Motif("double_phos", ((ON, FIRST), (OFF, NOTHING), (ON, SECOND))),
    Motif("double_dephos", ((ON, NOTHING), (OFF, FIRST), (OFF, SECOND))),
    Motif("phos_dephos", ((ON, FIRST), (OFF, SECOND))),
    Motif("pool", ((ON, FIRST), (OFF, NOTHING), (TO_POOL, NOTHING), (FROM_POOL, NOTHING))),
    # Not in the paper: a share of the rate that no parent controls.
    Motif("basal_phos", ((ON, FIRST), (OFF, NOTHING), (ON, NOTHING)), NEVER),
    Motif("basal_dephos", ((ON, NOTHING), (OFF, FIRST), (OFF, NOTHING)), NEVER),
    # Nor these: a site that changes by more than its parent, as where two sites on a kinase act together.
    Motif("cooperative_phos", ((ON, SQUARED), (OFF, NOTHING), (ON, NOTHING)), NEVER),
    Motif("cooperative_dephos", ((ON, NOTHING), (OFF, SQUARED), (OFF, NOTHING)), NEVER),
)
NAMES = tuple(motif.name for motif in MOTIFS)

SIZES = np.array([len(motif.constants) for motif in MOTIFS])
SIGNS = np.array([motif.sign(FIRST) for motif in MOTIFS])
DOUBLE = np.array([motif.has_second_input for motif in MOTIFS])
SECOND_SIGNS = np.array([motif.sign(SECOND) for motif in MOTIFS])
STAGES = np.array([motif.stage for motif in MOTIFS])
_PADDED = np.array([m.constants + ((UNUSED, NOTHING),) * (MAX_CONSTANTS - len(m.constants)) for m in MOTIFS])
ROLES = np.ascontiguousarray(_PADDED[:, :, 0])
INPUTS = np.ascontiguousarray(_PADDED[:, :, 1])

# One motif on one site. Sites and parents are node numbers; a missing second parent is -1.
FIT = np.dtype(
    [
        ("site", np.int64),
        ("motif", np.int64),
        ("input1", np.int64),
        ("input2", np.int64),
        ("k", np.float64, MAX_CONSTANTS),
        ("cost", np.float64),
    ]
)


def new_fits(
    site: np.ndarray,
    motif: np.ndarray | int,
    input1: np.ndarray,
    input2: np.ndarray | int = -1,
) -> np.ndarray:
    """Return `FIT` records that wait to be fitted."""
    fits = np.zeros(len(site), FIT)
    fits["site"], fits["motif"], fits["input1"], fits["input2"] = site, motif, input1, input2
    fits["k"], fits["cost"] = 1.0, np.inf
    return fits
