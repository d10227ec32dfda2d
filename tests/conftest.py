import pytest

import physics_bridge  # noqa: F401 - it has kernels of its own
from eqs import compile_kernels


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes():
    """Once, or each of the processes that share the tests would compile them all."""
    compile_kernels()
