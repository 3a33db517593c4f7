"""Why an answer has no value: read from the notebook's code and from how its cells ended."""

import difflib
import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from checker.records.notebook import Cell, Notebook
from checker.records.run import Failure, Observation
from checker.records.verdict import Finding, Verdict
from checker.syntax.names import apparent_settings, mentions, sets, settings
from checker.values.show import shorten


@dataclass(frozen=True)
class Run:
    notebook: Notebook
    observation: Observation
    supplied: Collection[str] = ()  # the course's files, by their path from the notebook
    asked: Collection[str] = ()  # every variable that the course asks for

    def setters(self, name: str) -> list[Cell]:
        return [cell for cell in self.notebook.code if sets(cell.source, name)]

    def is_blank(self, name: str) -> bool:
        """Whether the last code that sets it is a placeholder."""
        cells = self.setters(name)
        return bool(cells) and settings(cells[-1].source)[name].is_placeholder

    def is_unfinished(self, failure: Failure, cell: Cell | None = None) -> bool:
        """Whether a failure only comes from a placeholder that is still there."""
        if failure.type == "NotImplementedError" or "ellipsis" in failure.message.lower():
            return True
        blanks = (name for name in self.asked if cell and mentions(cell.source, name) and self.is_blank(name))
        return "NoneType" in failure.message and any(blanks)

    def why_unset(self, name: str, code: str) -> Verdict:
        """`code` says what is left when nothing better is found: "not_set" or "placeholder"."""
        cells = self.setters(name)
        if culprit := self._failed_setter(name, cells):
            return self._blame(name, culprit)
        finding = self._elsewhere(name, cells, code) or Finding(code=code, cell=cells[-1].number if cells else None)
        facts = {"variable": name} | finding.facts
        return Verdict(status="not_attempted", finding=finding.model_copy(update={"facts": facts}))

    def _failed_setter(self, name: str, cells: list[Cell]) -> Cell | None:
        failures = self.observation.failures
        if not cells:  # it may have been due from a module
            brings = (c for c in self.notebook.code if re.search(r"import \*|%run\b", c.source))
            return next((cell for cell in brings if cell.number in failures), None)
        attempts = [cell for cell in cells if not settings(cell.source)[name].is_placeholder]
        last = attempts[-1] if attempts else None
        reading = self.observation.readings.get(name)
        if last is None or last.number not in failures or (reading and (reading.cell or 0) > last.number):
            return None
        return last

    def _blame(self, name: str, cell: Cell) -> Verdict:
        failure = self.observation.failures[cell.number]
        while failure.name:  # a NameError is a symptom: follow it to the cell that should have set that name
            setters = self.setters(failure.name)
            earlier = [c for c in setters if c.number < cell.number and c.number in self.observation.failures]
            if not earlier:
                break
            cell, failure = earlier[-1], self.observation.failures[earlier[-1].number]
        if self.is_unfinished(failure, cell):
            facts = {"variable": name, "place": self.notebook.place(cell.number, failure.line)}
            return Verdict(status="not_attempted", finding=Finding(code="unfinished", facts=facts, cell=cell.number))
        facts = {"variable": name} | self.failure_facts(failure, cell)
        code = "used_before_set" if "later" in facts else "wrong_path" if "path" in facts else "cell_failed"
        return Verdict(status="error", finding=Finding(code=code, facts=facts, cell=cell.number))

    def failure_facts(self, failure: Failure, cell: Cell | None) -> dict[str, str]:
        facts = {"cause": failure.cause, "error": f"{failure.type}: {failure.message}".removesuffix(": ")}
        if failure.type in ("StdinNotImplementedError", "SystemExit"):
            facts["cause"] = "exit" if failure.type == "SystemExit" else "input"
        text = ""
        if cell:
            facts["place"] = self.notebook.place(cell.number, failure.line)
            text = "".join(cell.source.split("\n")[(failure.line or 1) - 1 :][:1]) if failure.line else ""
            setters = self.setters(failure.name) if failure.name else []
            if failure.name and setters and setters[0].number > cell.number:
                facts |= {"used": failure.name, "later": self.notebook.place(setters[0].number)}
        if re.search(r"FileNotFound|Permission|NotADirectory|unicodeescape", facts["error"]) and self.supplied:
            said = f"{failure.message} {text}"
            named = [path for path in self.supplied if mentions(said, path.rpartition("/")[2])]
            if named and f"'{named[0]}'" not in failure.message:
                facts["path"] = named[0]
            elif re.search(r"/content|/kaggle|[A-Z]:[\\/]|/Users/|/home/", said):
                facts["path"] = next(iter(self.supplied))
        return facts

    def _elsewhere(self, name: str, cells: list[Cell], code: str) -> Finding | None:
        for cell in self.notebook.cells:
            if not cell.is_code and name in cell.source:
                setting = apparent_settings(cell.source).get(name)
                if setting and not setting.is_placeholder:
                    return self._in(cell, "in_markdown")
        if near := self._misspelling(name, strict=bool(cells)):
            return self._in(self.setters(near)[-1], "misspelt", near=shorten(near, 60))
        for cell in reversed(self.notebook.code if code == "not_set" else ()):
            if name in cell.source and (cell in cells or name in apparent_settings(cell.source)):
                return self._in(cell, "not_reached")
        return None

    def _in(self, cell: Cell, code: str, **facts: str) -> Finding:
        return Finding(code=code, facts={"place": self.notebook.place(cell.number), **facts}, cell=cell.number)

    def _misspelling(self, name: str, strict: bool) -> str | None:
        def is_slip(other: str) -> bool:
            # precision_2 is another quantity, not a slip for precision_3. Nor is a name that much else uses.
            digits = re.findall(r"\d+", other)
            if other in self.asked or (digits != re.findall(r"\d+", name) and (digits or strict)):
                return False
            return _bare(other) == _bare(name) or sum(mentions(c.source, other) for c in self.notebook.code) < 3

        near = difflib.get_close_matches(_bare(name), self._names, 5, 0.88 if strict else 0.8)
        return next((other for key in near for other in self._names[key] if is_slip(other)), None)

    @cached_property
    def _names(self) -> dict[str, list[str]]:
        """The student's own names, by their bare spelling."""
        names: dict[str, list[str]] = {}
        for cell in self.notebook.code:
            for name, setting in settings(cell.source).items():
                if not setting.is_placeholder:
                    names.setdefault(_bare(name), []).append(name)
        return names


def _bare(name: str) -> str:
    return name.casefold().replace("_", "")
