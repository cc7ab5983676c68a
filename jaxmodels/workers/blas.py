"""Where each core has work of its own, BLAS must not start threads too."""

import os
from contextlib import AbstractContextManager

from threadpoolctl import threadpool_limits


def blas_on_one_thread() -> AbstractContextManager[object]:
    if os.environ.get("OPENBLAS_NUM_THREADS") != "1":  # as the command line sets it, to put this import off
        import scipy.linalg  # noqa: F401  # JAX uses its BLAS, which must be loaded before it can be limited
    limited: AbstractContextManager[object] = threadpool_limits(1)
    return limited
