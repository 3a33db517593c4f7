"""Pieces of a seccomp filter, in the classic BPF language.

A filter sees one system call at a time. It loads a number into its only register, compares it, and returns an action.
Each function here gives a list of instructions, and `+` joins them. This allows a call if its first argument is 0:

    load_argument(0) + if_equal(0, finish(ALLOW)) + finish(fail_with(errno.EPERM))
"""

import struct
from collections.abc import Iterable

Code = list[bytes]

# What a filter can return (SECCOMP_RET_* in linux/seccomp.h).
ALLOW = 0x7FFF0000
ASK_LISTENER = 0x7FC00000
KILL_PROCESS = 0x80000000
_RETURN_ERRNO = 0x00050000
PRETEND_SUCCESS = _RETURN_ERRNO  # with an error number of 0: the call does nothing, and returns 0

# struct sock_filter: the operation, how many instructions to skip if true and if false, and the operand.
_INSTRUCTION = struct.Struct("HBBI")
INSTRUCTION_BYTES = _INSTRUCTION.size
_LOAD = 0x20
_AND = 0x54
_JUMP_IF_EQUAL = 0x15
_JUMP_IF_ABOVE = 0x25
_RETURN = 0x06

# Where things are in struct seccomp_data.
_CALL_NUMBER_OFFSET = 0
_ARCHITECTURE_OFFSET = 4
_ARGUMENTS_OFFSET = 16
_ARGUMENT_BYTES = 8


def fail_with(error_number: int) -> int:
    """The action that makes a call fail with this `errno`."""
    return _RETURN_ERRNO | error_number


def load_call_number() -> Code:
    return _instruction(_LOAD, _CALL_NUMBER_OFFSET)


def load_architecture() -> Code:
    return _instruction(_LOAD, _ARCHITECTURE_OFFSET)


def load_argument(index: int) -> Code:
    """Load the low 32 bits of an argument. The first has index 0."""
    return _instruction(_LOAD, _ARGUMENTS_OFFSET + _ARGUMENT_BYTES * index)


def keep_bits(mask: int) -> Code:
    return _instruction(_AND, mask)


def if_equal(value: int, then: Code) -> Code:
    return _instruction(_JUMP_IF_EQUAL, value, skip_if_false=len(then)) + then


def if_not_equal(value: int, then: Code) -> Code:
    return _instruction(_JUMP_IF_EQUAL, value, skip_if_true=len(then)) + then


def if_above(value: int, then: Code) -> Code:
    return _instruction(_JUMP_IF_ABOVE, value, skip_if_false=len(then)) + then


def if_among(values: Iterable[int], then: Code, otherwise: Code) -> Code:
    """`then` must end in `finish`, or the filter would run on into `otherwise`."""
    code: Code = []
    for value in values:
        code += if_equal(value, then)
    return code + otherwise


def finish(action: int) -> Code:
    return _instruction(_RETURN, action)


def _instruction(operation: int, operand: int, skip_if_true: int = 0, skip_if_false: int = 0) -> Code:
    return [_INSTRUCTION.pack(operation, skip_if_true, skip_if_false, operand)]
