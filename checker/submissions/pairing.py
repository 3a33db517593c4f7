"""Which of a student's files stands for which of the course's notebooks."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from checker.records.notebook import Notebook
from checker.submissions.outline import Outline
from checker.syntax.names import imports, settings

_ENDINGS = re.compile(r"(\.(ipynb|py|txt|json|zip))+$", re.IGNORECASE)


def stem(name: str) -> str:
    return _ENDINGS.sub("", PurePosixPath(name).name)


def is_named_as(file: str, notebook: str) -> bool:
    """Allows for letter case, and for the -1 or (1) that a second download gains."""
    return re.fullmatch(rf"{re.escape(stem(notebook))}(-\d\d?| ?\(\d+\))?", stem(file), re.IGNORECASE) is not None


def pair(outline: Outline, files: Mapping[str, Notebook | None]) -> dict[str, str]:
    """For each course notebook, the file that attempts most of its answers. None is an unreadable file."""
    asked = outline.variables
    names = {file: _settings(notebook) for file, notebook in files.items()}

    def affinity(file: str, notebook: str) -> tuple[int, bool, int]:
        attempted = sum(names[file].get(variable, False) for variable in asked[notebook])
        return attempted, is_named_as(file, notebook), len(asked[notebook] & names[file].keys())

    def serves(file: str, notebook: str) -> bool:
        """A file that is plainly another notebook's may share a name or two with this one by chance."""
        only_here = asked[notebook].difference(*(asked[other] for other in asked if other != notebook))
        if only_here & names[file].keys() or is_named_as(file, notebook):
            return True
        if any(is_named_as(file, other) for other in asked):
            return False
        return affinity(file, notebook) == max(affinity(file, other) for other in asked)

    several = [notebook for notebook in files.values() if notebook and len(files) > 1]
    imported = {module for notebook in several for cell in notebook.code for module in imports(cell.source)}

    def preference(file: str, notebook: str) -> tuple[object, ...]:
        is_script = file.lower().endswith(".py")
        is_module = is_script and any(stem(file) in module.split(".") for module in imported)
        attempted, named, present = affinity(file, notebook)
        return not is_module, attempted, named, present, not is_script, files[file] is not None, len(file), file

    chosen = {}
    for notebook in asked:
        if candidates := [file for file in files if serves(file, notebook)]:
            chosen[notebook] = max(candidates, key=lambda file: preference(file, notebook))
    return chosen


def _settings(notebook: Notebook | None) -> dict[str, bool]:
    """Each name that the code sets, and whether to more than a placeholder."""
    found: dict[str, bool] = {}
    for cell in notebook.code if notebook else ():
        for name, setting in settings(cell.source).items():
            found[name] = found.get(name, False) or not setting.is_placeholder
    return found
