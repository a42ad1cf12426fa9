"""Benchmarks, with BLAS on one thread as the `lineglass` command has it."""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
