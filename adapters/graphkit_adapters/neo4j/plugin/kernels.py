"""The kernels that `install` compiles for a server that runs as another user.

They are code, so they lie in the Python environment and have its owner. The worker only reads them.
"""

import os
import sys
from pathlib import Path

SHARED_CACHE = Path(sys.prefix, "share", "graphkit")


def use_shared_cache() -> None:
    """Call this before the first kernel. A cache that the operator names comes first."""
    if os.access(SHARED_CACHE / "kernels", os.R_OK):
        os.environ.setdefault("NUMBA_CACHE_DIR", str(SHARED_CACHE))
