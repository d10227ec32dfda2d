"""The machine code of what `machine` offers. Importing this module teaches it to numba.

Lanes are LLVM's vectors, which it fits to any processor. Left to find them in a loop, it takes 32 at a time
or none, by rules that change with its version.
"""

# mypy: allow-untyped-decorators

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing import signature
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, lower_cast, models, register_model, type_callable

from eqs.base.compiled import machine


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, name: str, member: Any) -> None:
        self.member = member
        super().__init__(name)


_NUMBERS, _FLAGS = _Vector("Lanes", types.float64), _Vector("Flags", types.boolean)
_FLOAT, _INT, _INT32 = types.float64, types.int64, ir.IntType(32)


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(
            manager, kind, ir.VectorType(manager.lookup(kind.member).get_value_type(), machine.LANES)
        )


def _spread(builder: Any, value: Any) -> Any:
    empty = ir.VectorType(value.type, machine.LANES)(ir.Undefined)
    first = builder.insert_element(empty, value, _INT32(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(_INT32, machine.LANES)(None))


@lower_cast(types.Number, _Vector)
@lower_cast(types.Boolean, _Vector)
def _widen(context: Any, builder: Any, kind: Any, to: _Vector, value: Any) -> Any:
    return _spread(builder, context.cast(builder, value, kind, to.member))


def _declare(function: Any, gives: Any, takes: tuple[Any, ...], build: Callable[..., Any]) -> None:
    """`build` gets the builder and the arguments, of which the first, or either of two, needed no cast."""

    @infer_global(function)
    class Typing(AbstractTemplate):  # type: ignore[misc]
        def generic(self, given: tuple[Any, ...], _: Any) -> Any:
            fits = len(given) == len(takes) and types.unliteral(given[0]) == takes[0]
            fits |= len(given) == len(takes) == 2 and given[1] == takes[1]
            return signature(gives, *takes) if fits else None

    lower_builtin(function, *takes)(lambda _, builder, __, arguments: build(builder, *arguments))


def _least(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", b, a), b, a)


def _most(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", b, a), b, a)


def _comparing(sign: str) -> Callable[..., Any]:
    compare = ir.IRBuilder.fcmp_unordered if sign == "!=" else ir.IRBuilder.fcmp_ordered
    return lambda builder, a, b: compare(builder, sign, a, b)


def _absolute(builder: Any, a: Any) -> Any:
    name = f"llvm.fabs.v{machine.LANES}f64"
    return builder.call(
        cgutils.get_or_insert_function(builder.module, ir.FunctionType(a.type, [a.type]), name), [a]
    )


def _bits(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(machine.LANES)), ir.IntType(64))


_declare(operator.add, _NUMBERS, (_NUMBERS, _NUMBERS), ir.IRBuilder.fadd)
_declare(operator.sub, _NUMBERS, (_NUMBERS, _NUMBERS), ir.IRBuilder.fsub)
_declare(operator.mul, _NUMBERS, (_NUMBERS, _NUMBERS), ir.IRBuilder.fmul)
_declare(min, _NUMBERS, (_NUMBERS, _NUMBERS), _least)
_declare(max, _NUMBERS, (_NUMBERS, _NUMBERS), _most)
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "ne": "!="}.items():
    _declare(getattr(operator, _name), _FLAGS, (_NUMBERS, _NUMBERS), _comparing(_sign))
_declare(operator.and_, _FLAGS, (_FLAGS, _FLAGS), ir.IRBuilder.and_)
_declare(operator.or_, _FLAGS, (_FLAGS, _FLAGS), ir.IRBuilder.or_)
_declare(abs, _NUMBERS, (_NUMBERS,), _absolute)
_declare(machine.where, _NUMBERS, (_FLAGS, _NUMBERS, _NUMBERS), ir.IRBuilder.select)
_declare(machine.where, _FLOAT, (types.boolean, _FLOAT, _FLOAT), ir.IRBuilder.select)
_declare(machine.spread, _NUMBERS, (_FLOAT,), _spread)
_declare(machine.bits, _INT, (_FLAGS,), _bits)


def _address(context: Any, builder: Any, called: Any, arguments: Any) -> Any:
    """Of the lanes that a matrix, a row and a column name. Where bounds are checked, the last lane's are."""
    kind, (table, row, first) = called.args[0], arguments[:3]
    table, last = (
        context.make_array(kind)(context, builder, table),
        builder.add(first, first.type(machine.LANES - 1)),
    )
    cgutils.get_item_pointer(
        context, builder, kind, table, [row, last], boundscheck=context.enable_boundscheck
    )
    address = cgutils.get_item_pointer(context, builder, kind, table, [row, first])
    return builder.bitcast(address, context.get_value_type(_NUMBERS).as_pointer())


@lower_builtin(machine.lanes, types.Array, _INT, _INT)
def _load(context: Any, builder: Any, called: Any, arguments: Any) -> Any:
    return builder.load(_address(context, builder, called, arguments), align=8)


@lower_builtin(machine.put_lanes, types.Array, _INT, _INT, _NUMBERS)
def _store(context: Any, builder: Any, called: Any, arguments: Any) -> Any:
    builder.store(arguments[3], _address(context, builder, called, arguments), align=8)
    return context.get_dummy_value()


@lower_builtin(machine.lowest_bit, _INT)
def _count_trailing_zeros(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
    return builder.cttz(arguments[0], context.get_constant(types.boolean, False))


@lower_builtin(machine.take_number, types.Array)
def _add_atomically(context: Any, builder: Any, called: Any, arguments: Any) -> Any:
    counter = context.make_array(called.args[0])(context, builder, arguments[0])
    return builder.atomic_rmw("add", counter.data, context.get_constant(_INT, 1), "monotonic")


@lower_builtin(machine.prefetch, types.Array, _INT)
def _prefetch(context: Any, builder: Any, called: Any, arguments: Any) -> Any:
    table = context.make_array(called.args[0])(context, builder, arguments[0])
    address = builder.bitcast(builder.gep(table.data, [arguments[1]]), cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [address, _INT32(0), _INT32(3), _INT32(1)])  # To read, to keep, and of data.
    return context.get_dummy_value()


type_callable(machine.lanes)(lambda _: lambda table, row, first: signature(_NUMBERS, table, _INT, _INT))
type_callable(machine.put_lanes)(
    lambda _: lambda table, row, first, numbers: signature(types.none, table, _INT, _INT, numbers)
)
type_callable(machine.lowest_bit)(lambda _: lambda bits: signature(_INT, _INT))
type_callable(machine.take_number)(lambda _: lambda counter: signature(_INT, counter))
type_callable(machine.prefetch)(lambda _: lambda table, row: signature(types.none, table, _INT))
