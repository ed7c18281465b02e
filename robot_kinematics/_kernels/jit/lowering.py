"""Teaches Numba the `primitives`, and a number type that is a vector register.

Compiling a kernel for that type, rather than hoping that a loop is vectorised, lets one source
serve a single state and a batch.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typeconv import Conversion
from numba.extending import lower_builtin, lower_cast, models, register_model, type_callable

from . import ndarrays, primitives
from .primitives import LANES


class Lanes(types.Type):
    """`LANES` doubles, or twice as many singles. A plain number converts to it by repetition."""

    def __init__(self, number: Any) -> None:
        super().__init__(f"robot_kinematics.Lanes({number})")
        self.number, self.count = number, LANES * 64 // number.bitwidth

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, types.Float | types.Integer) else None

    def unify(self, context: Any, other: Any) -> Any:
        return self if self.can_convert_from(context, other) else None


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        number = manager.lookup(kind.number).get_value_type()
        super().__init__(manager, kind, ir.VectorType(number, kind.count))


@lower_cast(types.Number, Lanes)
def _repeat(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    number = context.cast(builder, value, source, target.number)
    unset = context.get_value_type(target)(ir.Undefined)
    first = builder.insert_element(unset, number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), target.count)(None))


def _lanes_only(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, Lanes)), None)


def _real(*kinds: Any) -> Any:
    return _lanes_only(*kinds) or types.float64


def _define(function: Any, result: Callable[..., Any], emit: Any, *accepts: Any) -> None:
    """Type `function` by `result(*kinds)` and lower it by `emit(context, builder, sig, args)`."""
    typer: Any = {
        1: lambda a: result(a),
        2: lambda a, b: result(a, b),
        4: lambda a, b, c, d: result(a, b, c, d),
    }[len(accepts)]
    type_callable(function)(lambda context: typer)
    lower_builtin(function, *accepts)(emit)


def _on_reals(instruction: Callable[..., Any]) -> Callable[..., Any]:
    """An `emit` that brings all arguments to one type, then calls `instruction(builder, ...)`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = _real(*signature.args)
        pairs = zip(values, signature.args, strict=True)
        return instruction(builder, *(context.cast(builder, v, k, kind) for v, k in pairs))

    return emit


def _arithmetic(name: str) -> Callable[..., Any]:
    return _on_reals(lambda builder, a, b: getattr(builder, name)(a, b, flags=("contract",)))


def _llvm(name: str) -> Callable[..., Any]:
    def call(builder: Any, x: Any) -> Any:
        vector = isinstance(x.type, ir.VectorType)
        suffix = f"v{x.type.count}{x.type.element.intrinsic_name}" if vector else "f64"
        kind = ir.FunctionType(x.type, [x.type])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.{suffix}")
        return builder.call(function, [x])

    return _on_reals(call)


def _if_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


def _any_less(builder: Any, a: Any, b: Any) -> Any:
    less = builder.fcmp_ordered("<", a, b)
    if not isinstance(a.type, ir.VectorType):
        return less
    bits = builder.bitcast(less, ir.IntType(a.type.count))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


def _pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return context.make_array(signature.args[0])(context, builder, values[0]).data


def _pointers(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    starts = [ndarrays.data(context, builder, a) for a in cgutils.unpack_tuple(builder, values[0])]
    return context.make_tuple(builder, signature.return_type, starts)


def _vector_length(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    like = context.make_array(signature.args[1])(context, builder, values[1]).parent
    return ndarrays.vector_length(context, builder, values[0], like)


def _stack(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    count = context.cast(builder, values[1], signature.args[1], types.intp)
    room = builder.alloca(context.get_data_type(signature.return_type.dtype), size=count)
    room.align = 8 * LANES
    return room


def _as_lanes(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.bitcast(values[0], context.get_value_type(signature.return_type))


def _splat_type(value: Any, like: Any) -> Any:
    if isinstance(value, types.Tuple | types.UniTuple):
        return types.BaseTuple.from_types([_splat_type(item, like) for item in value])
    return _real(like)


def _splat(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return context.cast(builder, values[0], signature.args[0], signature.return_type)


for _name, _operators in {
    "fadd": (operator.add, operator.iadd),
    "fsub": (operator.sub, operator.isub),
    "fmul": (operator.mul, operator.imul),
    "fdiv": (operator.truediv, operator.itruediv),
}.items():
    for _operator in _operators:
        _define(_operator, _lanes_only, _arithmetic(_name), Lanes, Lanes)
        lower_builtin(_operator, Lanes, types.Number)(_arithmetic(_name))
        lower_builtin(_operator, types.Number, Lanes)(_arithmetic(_name))

_ANY = types.Any
_define(operator.neg, _lanes_only, _on_reals(lambda builder, x: builder.fneg(x)), Lanes)
_define(abs, _lanes_only, _llvm("fabs"), Lanes)
_define(primitives.sqrt, _real, _llvm("sqrt"), _ANY)
_define(primitives.rint, _real, _llvm("rint"), _ANY)
_define(primitives.if_less, _real, _on_reals(_if_less), _ANY, _ANY, _ANY, _ANY)
_define(primitives.any_less, lambda a, b: types.boolean, _on_reals(_any_less), _ANY, _ANY)
_define(primitives.splat, _splat_type, _splat, _ANY, _ANY)
_define(primitives.pointer, lambda array: types.CPointer(array.dtype), _pointer, types.Array)
_define(
    primitives.pointers,
    lambda arrays: types.UniTuple(types.CPointer(types.float64), len(arrays)),
    _pointers,
    types.UniTuple,
)
_define(primitives.vector_length, lambda a, b: types.intp, _vector_length, _ANY, types.Array)
_define(
    primitives.at,
    lambda numbers, offset: numbers,
    lambda context, builder, signature, values: builder.gep(values[0], [values[1]]),
    types.CPointer,
    types.Integer,
)
_define(
    primitives.stack,
    lambda like, count: types.CPointer(types.unliteral(like)),
    _stack,
    _ANY,
    types.Integer,
)
_define(
    primitives.as_lanes,
    lambda numbers: types.CPointer(Lanes(numbers.dtype)),
    _as_lanes,
    types.CPointer,
)
