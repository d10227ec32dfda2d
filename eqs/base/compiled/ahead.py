"""Compiling kernels ahead of time, into an extension module that needs no numba.

numba means to replace `pycc`, so this is the only module that knows it.
"""

import warnings
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from types import FunctionType
from typing import Any

from numba.core import cgutils
from numba.extending import intrinsic

from eqs.base.compiled.kernels import Kernel
from eqs.base.compiled.source import symbol
from eqs.base.compiled.translation import PortableKernel, argument_types, declare_steps, translated


class NoToolchain(Exception):
    """What it takes to build an extension module is missing, or fails."""


def build(kernels: Iterable[Kernel], path: Path) -> None:
    """Write the module for the oldest processor of this machine's family, which is `pycc`'s default."""
    try:
        with warnings.catch_warnings(action="ignore"):
            from numba.pycc import CC
        from setuptools.errors import CCompilerError

        module = CC(path.name.partition(".")[0])
    except (ImportError, RuntimeError) as error:
        raise NoToolchain(error) from error
    module.use_nrt = False
    for kernel in kernels:
        declare_steps(kernel.function)
        code = translated(kernel.function, argument_types(kernel.function), PortableKernel)
        module.export(symbol(kernel.function), code.signature)(_export(code, kernel.threaded))
    with TemporaryDirectory(dir=path.parent) as folder:  # A running game may have the old module open.
        module.output_dir, module.output_file = folder, path.name
        try:
            module.compile()
        except CCompilerError as error:
            raise NoToolchain(error) from error
        Path(folder, path.name).replace(path)


def _export(code: Any, threaded: bool) -> FunctionType:
    """A function that only calls the kernel. `pycc` compiles it with options of its own, and keeps the GIL."""

    def call(context: Any, builder: Any, _: Any, packed: Any) -> Any:
        python, arguments = context.get_python_api(builder), cgutils.unpack_tuple(builder, packed[0])
        context.add_linking_libs([code.library])
        thread = python.save_thread() if threaded else None
        status, result = context.call_internal_no_propagate(builder, code.fndesc, code.signature, arguments)
        if threaded:
            python.restore_thread(thread)
        with cgutils.if_unlikely(builder, status.is_error):
            context.call_conv.return_status_propagate(builder, status)
        return result

    @intrinsic  # type: ignore[untyped-decorator]
    def kernel(_: Any, arguments: Any) -> Any:
        return code.signature.return_type(arguments), call

    names = "".join(f"argument{i}, " for i in range(len(code.signature.args)))
    export: FunctionType = eval(
        f"lambda {names}: kernel(({names}))", {"kernel": kernel, "__name__": __name__}
    )
    return export
