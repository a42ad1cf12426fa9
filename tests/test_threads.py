import numpy  # noqa: F401 (loads the library whose threads are counted)
from threadpoolctl import threadpool_limits

from lineglass.threads import _blas, one_blas_thread


def blas_threads():
    return {library["num_threads"] for library in _blas().info()}


def test_the_programs_own_setting_returns_when_the_last_of_overlapping_users_leaves():
    with threadpool_limits(2, user_api="blas"):
        before, first, second = blas_threads(), one_blas_thread(), one_blas_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert blas_threads() <= {1}
        second.__exit__(None, None, None)
        assert blas_threads() == before
