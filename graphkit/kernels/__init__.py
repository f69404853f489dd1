"""Numba loops over plain arrays. A module, and Numba with it, loads when it is first used.

Kernels allocate, sort and raise nothing: their drivers in `graphkit.numerics` do.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

__all__ = [
    "affinity",
    "chains",
    "cholesky",
    "coarsen",
    "flow",
    "heap",
    "lanes",
    "laplacian",
    "minimum_cut",
    "moves",
    "multigrid",
    "pruning",
    "rebalance",
    "refine",
    "rotate",
    "small",
    "structure",
    "vectors",
    "walks",
]

if TYPE_CHECKING:
    from graphkit.kernels import (
        affinity,
        chains,
        cholesky,
        coarsen,
        flow,
        heap,
        lanes,
        laplacian,
        minimum_cut,
        moves,
        multigrid,
        pruning,
        rebalance,
        refine,
        rotate,
        small,
        structure,
        vectors,
        walks,
    )
else:

    def __getattr__(name: str) -> ModuleType:
        if name not in __all__:
            raise AttributeError(name)
        return import_module(f"{__name__}.{name}")
