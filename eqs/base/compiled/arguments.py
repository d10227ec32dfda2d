"""Handing arrays to a kernel.

numba reads each array by two C calls, which for a kernel of forty small tables take longer than its work does.
This reads the same fields in line, as numpy's own macros do. Their places are part of numpy 2's binary interface.
"""

from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils, types
from numba.core.pythonapi import NativeValue, PythonAPI
from numba.np.arrayobj import populate_array

_POINTER, _SIZE, _INT = cgutils.voidptr_t, cgutils.intp_t, ir.IntType(32)
_HEAD = [ir.ArrayType(ir.IntType(8), object.__basicsize__ - np.intp().itemsize), _POINTER]
_ARRAY = ir.LiteralStructType([*_HEAD, _POINTER, _INT, _SIZE.as_pointer(), _POINTER, _POINTER, _POINTER])
_DTYPE = ir.LiteralStructType([*_HEAD, _POINTER, _INT, _INT, ir.IntType(64), _SIZE])
_CLASS, _DATA, _DIMENSIONS, _SHAPE, _DESCRIPTION, _ITEM_SIZE = 1, 2, 3, 4, 7, 6
_NDARRAY = "eqs_ndarray"
binding.add_symbol(_NDARRAY, id(np.ndarray))  # By name, as cached code outlives the address.


def reading_arrays_in_line(target: Any) -> Any:
    """A copy of numba's target context, so that a game's own compiled code is left alone."""
    return target.subtarget(get_python_api=lambda builder: _Arguments(target, builder))


class _Arguments(PythonAPI):  # type: ignore[misc]
    def to_native_value(self, kind: Any, given: Any) -> Any:
        if not isinstance(kind, types.Array):
            return super().to_native_value(kind, given)
        context, builder = self.context, self.builder
        self._require(
            self._field(given, _ARRAY, _CLASS), builder.bitcast(self.get_c_object(_NDARRAY), _POINTER)
        )
        self._require(self._field(given, _ARRAY, _DIMENSIONS), _INT(kind.ndim))
        size = _SIZE(context.get_abi_sizeof(context.get_data_type(kind.dtype)))
        self._require(self._field(self._field(given, _ARRAY, _DESCRIPTION), _DTYPE, _ITEM_SIZE), size)
        sides, array = self._field(given, _ARRAY, _SHAPE), context.make_array(kind)(context, builder)
        shape = [builder.load(builder.gep(sides, [_INT(axis)])) for axis in range(kind.ndim)]
        strides = [*(builder.mul(side, size) for side in shape[1:]), size]  # No table has three dimensions.
        data = builder.bitcast(self._field(given, _ARRAY, _DATA), array.data.type)
        return NativeValue(populate_array(array, data, shape, strides, size, None)._getvalue())

    def _field(self, pointer: Any, layout: Any, number: int) -> Any:
        whole = self.builder.bitcast(pointer, layout.as_pointer())
        return self.builder.load(self.builder.gep(whole, [_INT(0), _INT(number)]))

    def _require(self, found: Any, wanted: Any) -> None:
        """No argument of a kernel needs cleaning up, so a wrong one can end the call on the spot."""
        with cgutils.if_unlikely(self.builder, self.builder.icmp_unsigned("!=", found, wanted)):
            self.err_set_string("PyExc_TypeError", "a kernel was given the wrong kind of array")
            self.builder.ret(self.get_null_object())
