"""Teaching numba the kernels' argument types and their steps.

Left to itself, numba compiles a step again for each constant and each kind of caller, and each time it
optimises and assembles all the steps below. Here a step is translated once, and only kernels are optimised.
That takes numba's compiler from below its decorators, which is the reason for the cap on its version.
"""

import functools
import inspect
from collections.abc import Callable
from types import FunctionType
from typing import Any, cast

import numba
from llvmlite.binding import Linkage
from numba.core import codegen, compiler, types
from numba.core.registry import cpu_target
from numba.core.typing import signature
from numba.extending import lower_builtin, type_callable

from eqs.base.compiled import lowering  # noqa: F401 - importing it declares what it holds
from eqs.base.compiled.arguments import reading_arrays_in_line
from eqs.base.compiled.source import (
    STEPS,
    Array,
    Layout,
    Members,
    Optional,
    layouts,
    steps_of,
)

# Counting references (`_nrt`) would cost more than the geometry does.
OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_SCALARS = {float: types.float64, int: types.int64, bool: types.boolean}


def argument_types(kernel: FunctionType) -> tuple[Any, ...]:
    return tuple(map(_numba_type, layouts(kernel)))


@functools.cache
def _numba_type(layout: Layout) -> Any:
    if isinstance(layout, Array):
        return types.Array(numba.from_dtype(layout.dtype), layout.dimensions, "C")
    if isinstance(layout, Members):
        return types.BaseTuple.from_types(list(map(_numba_type, layout.members)), layout.kind)
    if isinstance(layout, Optional):
        return types.Optional(_numba_type(layout.layout))
    return _SCALARS[layout]


def declare_steps(kernel: FunctionType) -> None:
    for step in steps_of(kernel):
        declare(step)


@functools.cache
def declare(name: Callable[..., Any]) -> None:
    """Let compiled code call a step or a kernel."""
    step = STEPS.get(name, cast(FunctionType, name))

    @functools.wraps(step)
    def typed(*arguments: Any, **named: Any) -> Any:
        given = tuple(map(_widened, inspect.signature(step).bind(*arguments, **named).args))
        return signature(translated(step, given).signature.return_type, *given)

    def call(context: Any, builder: Any, called: Any, arguments: Any) -> Any:
        result = translated(step, called.args)
        context.add_linking_libs([result.library])
        defaults = map(context.get_constant_null, result.signature.args[len(arguments) :])
        return context.call_internal(builder, result.fndesc, result.signature, [*arguments, *defaults])

    type_callable(name)(lambda _: typed)
    lower_builtin(name, types.VarArg(types.Any))(call)


def _widened(kind: Any) -> Any:
    """One translation serves a constant, a narrow column and any other whole number."""
    kind = types.unliteral(kind)
    return types.int64 if isinstance(kind, types.Integer) and kind.bitwidth < 64 else kind


class _Step(codegen.CPUCodeLibrary):  # type: ignore[misc]
    """Code that is neither optimised nor assembled, until it is part of a kernel."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class PortableKernel(_Step):
    """A kernel with its own steps, still to be optimised for some processor."""

    def _optimize_final_module(self) -> None:
        _own_steps(self._final_module)


class _NativeKernel(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        _own_steps(self._final_module)
        super()._optimize_final_module()


class KernelCompiler(compiler.Compiler):  # type: ignore[misc]
    def __init__(self, typing: Any, target: Any, _: None, *others: Any) -> None:
        library = _NativeKernel(target.codegen(), "kernel")
        library.enable_object_caching()
        super().__init__(typing, reading_arrays_in_line(target), library, *others)


def _own_steps(module: Any) -> None:
    """Once nothing else can call a step, LLVM may inline it, and drop the tables that it does not read."""
    for function in module.functions:
        if function.linkage == Linkage.linkonce_odr:
            function.linkage = Linkage.internal


@functools.cache
def translated(function: FunctionType, given: tuple[Any, ...], kind: type = _Step) -> Any:
    """The function in LLVM's language, for arguments of these types."""
    flags = compiler.Flags()
    cpu_target.options.parse_as_flags(flags, {"nopython": True, "no_cpython_wrapper": True, **OPTIONS})
    flags.no_compile = True
    left_out = list(inspect.signature(function).parameters.values())[len(given) :]
    arguments = *given, *(types.Omitted(parameter.default) for parameter in left_out)
    typing, target = cpu_target.typing_context, cpu_target.target_context
    library = kind(target.codegen(), function.__name__)
    return compiler.compile_extra(typing, target, function, arguments, None, flags, {}, library)
