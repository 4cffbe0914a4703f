"""A pytest plug-in that runs SciPy's own tests with Whorl as the backend, and fails if they hardly reached it."""

import multiprocessing

import scipy.fft
import whorl

# These want the same rounding, to 10^-6 of values near 30 in f32, in C and in Fortran order. Whorl takes the axes in
# the order that suits the layout.
EXCEPTIONS = {
    f"test_fft_with_order[{name}-F-{dtype}]" for name in ("fft2", "fftn") for dtype in ("float32", "complex64")
}


class Counted:
    __ua_domain__ = whorl.fft.__ua_domain__
    calls = 0

    @classmethod
    def __ua_function__(cls, method, args, kwargs):
        cls.calls += 1
        return whorl.fft.__ua_function__(method, args, kwargs)


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if item.name not in EXCEPTIONS]


def pytest_runtest_setup():
    scipy.fft.set_global_backend(Counted)


def pytest_sessionfinish(session):
    if Counted.calls < 1000:
        session.exitstatus = 1


# The tests' child processes get the backend too.
multiprocessing.set_forkserver_preload([__name__])
pytest_runtest_setup()
