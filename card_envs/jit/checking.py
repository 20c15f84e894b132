"""The checked build, in which compiled code raises where it would silently go wrong.

Besides Numba's bounds checks, it catches signed overflow, a shift by a negative number or by 64
and more, an integer that does not fit the field or array that it is stored in, and an endless loop.
"""

import operator
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from numba.core import cgutils, ir, lowering, typed_passes, types
from numba.core.compiler_machinery import register_pass

_on = ContextVar("checked", default=os.environ.get("CARD_ENVS_CHECKED") == "1")

_MOST_JUMPS = 2**31  # in one call of a function; beyond that, a loop counts as endless
_OVERFLOWING = {
    operator.add: "sadd",
    operator.iadd: "sadd",
    operator.sub: "ssub",
    operator.isub: "ssub",
    operator.mul: "smul",
    operator.imul: "smul",
}
_SHIFTS = (operator.lshift, operator.ilshift, operator.rshift, operator.irshift)


def is_on() -> bool:
    return _on.get()


@contextmanager
def switched_on() -> Iterator[None]:
    before = _on.set(True)
    try:
        yield
    finally:
        _on.reset(before)


class _CheckingLower(lowering.Lower):
    _jumps: Any = None

    def lower_binop(self, resty: Any, expr: Any, op: Any) -> Any:
        kind = self.fndesc.calltypes[expr].return_type
        if isinstance(kind, types.Integer) and kind.signed and op in _OVERFLOWING:
            calculate = getattr(self.builder, f"{_OVERFLOWING[op]}_with_overflow")
            result = calculate(self._value(expr.lhs, kind), self._value(expr.rhs, kind))
            self._raise_if(self.builder.extract_value(result, 1), "a signed integer overflows")
        elif isinstance(kind, types.Integer) and op in _SHIFTS:
            places = self._value(expr.rhs, types.int64)
            too_far = self.builder.icmp_unsigned(">=", places, places.type(kind.bitwidth))
            self._raise_if(too_far, "a shift is negative or wider than its integer")
        return super().lower_binop(resty, expr, op)

    def lower_inst(self, inst: Any) -> Any:
        if isinstance(inst, ir.Jump | ir.Branch):
            self._count_jump()
        stored = self._type_stored(inst)
        narrow = isinstance(stored, types.Integer) and stored.bitwidth < 64
        if narrow and isinstance(self.typeof(inst.value.name), types.Integer):
            value = self._value(inst.value, types.int64)
            below = self.builder.icmp_signed("<", value, value.type(stored.minval))
            above = self.builder.icmp_signed(">", value, value.type(stored.maxval))
            self._raise_if(self.builder.or_(below, above), f"a value does not fit its {stored}")
        return super().lower_inst(inst)

    def _count_jump(self) -> None:
        if self._jumps is None:
            self._jumps = cgutils.alloca_once(self.builder, self.context.get_data_type(types.int64))
        jumps = self.builder.load(self._jumps)
        self.builder.store(self.builder.add(jumps, jumps.type(1)), self._jumps)
        self._raise_if(
            self.builder.icmp_signed(">", jumps, jumps.type(_MOST_JUMPS)), "a loop never ends"
        )

    def _type_stored(self, inst: Any) -> Any:
        if not isinstance(inst, ir.SetAttr | ir.SetItem | ir.StaticSetItem):
            return None
        target = self.typeof(inst.target.name)
        if isinstance(target, types.Record):
            field = inst.attr if isinstance(inst, ir.SetAttr) else inst.index
            return target.typeof(field) if isinstance(field, str) else None
        return target.dtype if isinstance(target, types.Array) else None

    def _value(self, variable: Any, kind: Any) -> Any:
        own_kind = self.typeof(variable.name)
        return self.context.cast(self.builder, self.loadvar(variable.name), own_kind, kind)

    def _raise_if(self, condition: Any, fault: str) -> None:
        message = f"{fault} in {self.fndesc.modname}.{self.fndesc.qualname}, line {self.loc.line}"
        with self.builder.if_then(condition, likely=False):
            self.call_conv.return_user_exc(self.builder, OverflowError, (message,))


@register_pass(mutates_CFG=True, analysis_only=False)
class _CheckingLowering(typed_passes.NativeLowering):
    _name = "card_envs_checking_lowering"

    @property
    def lowering_class(self) -> Any:
        return _CheckingLower


def with_checks(pipeline: Any, state: Any) -> Any:
    state.flags.boundscheck = True
    state.targetctx = state.targetctx.subtarget(enable_boundscheck=True)
    pipeline.passes = [
        (_CheckingLowering if step is typed_passes.NativeLowering else step, description)
        for step, description in pipeline.passes
    ]
    pipeline.finalize()
    return pipeline
