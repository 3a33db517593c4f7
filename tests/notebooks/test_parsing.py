"""Parsing code while other threads do."""

import ast
import gc
import time
from concurrent.futures import ThreadPoolExecutor

from checker.notebooks.parsing import literal_value, parse, parse_expression

CODE = "[" + "[[1, 2], [3]], " * 300 + "]"


def test_threads_may_parse_at_once():
    def let_another_thread_run(phase, info):
        time.sleep(0.0001)

    def read(how):
        return {ast.unparse(how(CODE)) if how is not literal_value else repr(how(CODE)) for _ in range(5)}

    threshold = gc.get_threshold()
    gc.set_threshold(500)
    gc.callbacks.append(let_another_thread_run)
    try:
        with ThreadPoolExecutor(3) as threads:
            found = list(threads.map(read, (parse, parse_expression, literal_value)))
    finally:
        gc.callbacks.remove(let_another_thread_run)
        gc.set_threshold(*threshold)
    assert found == [{repr([[[1, 2], [3]]] * 300)}] * 3
