"""What we rely on in other libraries."""

import ast
import importlib.metadata
import inspect
import re
import sys
import tomllib

import pytest
from helpers import ROOT

from checker.kernel.kernel import ReportingKernel, _UndatedSession
from checker.kernel.shell import HeadlessShell

SUBCLASSES = [ReportingKernel, HeadlessShell, _UndatedSession]


def test_every_imported_library_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    requirements = [*project["dependencies"], *extras["cluster"], *extras["serve"], *extras["hub"]]
    declared = {re.match(r"[\w-]+", requirement)[0] for requirement in requirements}
    nodes = [node for path in (ROOT / "checker").rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))]
    modules = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    modules |= {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    packages = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - {"checker", "_typeshed"}
    providers = importlib.metadata.packages_distributions()
    assert "zmq" in packages
    assert [p for p in packages if not {name.lower().replace("_", "-") for name in providers[p]} & declared] == []


def overrides(cls):
    """The methods that are marked with @override, and the private attributes that the class body sets."""
    [body] = [node.body for node in ast.parse(inspect.getsource(cls)).body]
    methods = [node for node in body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
    marked = [method.name for method in methods if "override" in map(ast.unparse, method.decorator_list)]
    attributes = [node.targets[0].id for node in body if isinstance(node, ast.Assign)]
    return marked + [name for name in attributes if name.startswith("_")]


@pytest.mark.parametrize("cls", SUBCLASSES, ids=lambda cls: cls.__name__)
def test_each_name_that_we_override_is_still_there(cls):
    [base] = cls.__bases__
    assert overrides(cls)
    assert [name for name in overrides(cls) if not hasattr(base, name)] == []
    methods = [name for name, member in vars(cls).items() if inspect.isfunction(member)]
    assert [name for name in methods if hasattr(base, name) and name not in overrides(cls)] == [], "mark with @override"


def test_each_attribute_that_we_replace_is_still_there():
    from ipykernel.displayhook import ZMQShellDisplayHook
    from ipykernel.ipkernel import IPythonKernel
    from ipykernel.zmqshell import ZMQDisplayPublisher

    replaced = {
        IPythonKernel: ["_execute_sleep", "shell_channel_thread", "msg_types", "shell_class"],
        ZMQShellDisplayHook: ["finish_displayhook"],
        ZMQDisplayPublisher: ["publish", "clear_output"],
    }
    assert [name for cls, names in replaced.items() for name in names if not hasattr(cls, name)] == []
