"""Stands in for otter, in a notebook that was made from its handout. The course's tests run in its stead."""

import re
import sys
import types

_IMPORT = re.compile(r"^[ \t]*(import|from) otter\b", re.MULTILINE)


class _Notebook:
    def __init__(self, *args: object, **kwargs: object) -> None:
        pass

    def check(self, *args: object, **kwargs: object) -> None:
        pass

    check_all = export = to_pdf = run_plugin = add_plugin_files = check


def imitate_otter_for(code: str) -> None:
    if "otter" in code and _IMPORT.search(code):
        otter = sys.modules["otter"] = types.ModuleType("otter")
        vars(otter)["Notebook"] = _Notebook
