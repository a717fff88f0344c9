"""The one batched solver. It has a folder of its own, since any edit of a folder recompiles its kernels."""

from sbmlkit.estimation.solver.batch import (
    Evaluate,
    Minimize,
    Solution,
    compile_solver,
    least_squares_terms,
    minimize_batch,
)

__all__ = ["Evaluate", "Minimize", "Solution", "compile_solver", "least_squares_terms", "minimize_batch"]
