"""An author's test, split in two: what the kernel runs, and what is decided outside it.

For `assert f(3) == 9` the kernel runs `__check__.record(0, f(3))`. The 9 and the comparison stay outside, in the
assertion's template `_operand(0) == 9`, which is evaluated on a plain copy of what was recorded.
"""
