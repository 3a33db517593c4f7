"""Which software a run would use on this machine, to compare with a release's or another machine's."""

import contextlib
import importlib.metadata
import importlib.util
import sys
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from checker import kernel, notebooks, run, values
from checker.files import fingerprint
from checker.kernel.question import Search
from checker.notebooks.cells import Files
from checker.notebooks.file_names import modules_among
from checker.notebooks.names import needed_imports
from checker.run.job import Job

ABSENT = "not installed"
_PACKAGES_IN_A_RUN = (kernel, notebooks, run, values)


def our_code_digest() -> str:
    """A fingerprint of those of our packages that a run goes through."""
    files = sorted(path for package in _PACKAGES_IN_A_RUN for path in Path(package.__path__[0]).rglob("*.py"))
    return fingerprint(*(path.read_bytes() for path in files))


def version_of(distribution: str) -> str:
    try:
        return importlib.metadata.version(distribution)
    except (importlib.metadata.PackageNotFoundError, ValueError):
        return ABSENT


class Software:
    """The libraries that are installed here. Reading their metadata is slow, so one object keeps what it has read."""

    def __init__(self) -> None:
        self._by_module: dict[str, dict[str, str]] = {}

    @cached_property
    def distributions(self) -> dict[str, str]:
        """For each name that can be imported, the name that it is installed by: scikit-learn for sklearn."""
        providers = importlib.metadata.packages_distributions()
        return {
            module: min(names, key=str) for module, names in providers.items() if module.isidentifier() and all(names)
        }

    @cached_property
    def _basics(self) -> dict[str, str]:
        return {
            "Python": f"{sys.version_info.major}.{sys.version_info.minor}",
            "check": f"code {our_code_digest()[:8]}",
        }

    def versions(self, modules: Iterable[str]) -> dict[str, str]:
        """The version of each library behind these modules, and of each library that those need in turn."""
        found = dict(self._basics)
        for module in {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - {"checker"}:
            if module not in self._by_module:
                self._by_module[module] = self._versions_behind(module)
            found |= self._by_module[module]
        return found

    def _versions_behind(self, module: str) -> dict[str, str]:
        from packaging.requirements import InvalidRequirement, Requirement  # slow to load, and only clusters need them
        from packaging.utils import canonicalize_name

        if module not in self.distributions:
            return _version_of_loose_module(module)
        found: dict[str, str] = {}
        pending = [self.distributions[module]]
        while pending:
            name = canonicalize_name(pending.pop())
            if name not in found and (version := version_of(name)) != ABSENT:
                found[name] = version
                for line in importlib.metadata.requires(name) or []:
                    with contextlib.suppress(InvalidRequirement):
                        requirement = Requirement(line)
                        if requirement.marker is None:  # one with a condition may rightly be absent on another system
                            pending.append(requirement.name)
        return found


def _version_of_loose_module(module: str) -> dict[str, str]:
    """A fingerprint of the code, for a module that pip did not install, such as one on PYTHONPATH."""
    try:
        spec = importlib.util.find_spec(module)
    except (ImportError, ValueError):
        spec = None
    if spec is None or not spec.has_location or spec.origin is None:
        return {}
    origin = Path(spec.origin)
    files = sorted(origin.parent.rglob("*.py")) if spec.submodule_search_locations else [origin]
    return {module: f"code {fingerprint(*(file.read_bytes() for file in files))[:8]}"}


def differences(here: dict[str, str], there: dict[str, str]) -> list[str]:
    """The versions that differ, each as a phrase such as "scikit-learn is 1.4.0 there and 1.5.2 here"."""
    names = sorted(name for name in here.keys() | there.keys() if here.get(name) != there.get(name))
    return [f"{name} is {there.get(name, ABSENT)} there and {here.get(name, ABSENT)} here" for name in names]


def modules_imported_by(job: Job) -> set[str]:
    """The libraries that the notebook, or a module beside it, may need."""
    files = Files({**job.student_files.content, **job.course_files.content})
    searched = [step.code for question in job.questions if question.search for step in Search.of(question).steps]
    sources = (*job.cells.values(), *files.modules.values(), *searched)
    return {module for source in sources for module in needed_imports(source)} - modules_among(files.content)
