"""Rewrites the shell commands of a notebook: nothing is installed, and a download of a course's file is a copy."""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Callable, Sequence
from typing import Any

import wrapt

from checker.guest.surroundings.downloads import PROGRAMS, downloads_in
from checker.guest.surroundings.file_hooks import FileHooks
from checker.guest.surroundings.incidents import IncidentLog
from checker.guest.surroundings.network import Network
from checker.guest.surroundings.paths import Paths
from checker.guest.surroundings.places import is_spelled_for_another_system

_INSTALL = re.compile(
    r"(^|[;&|]|-m)\s*(sudo\s+)?(\S*[/\\])?(uv\s+)?(pip[\d.]*|conda|mamba|micromamba|uv|apt|apt-get)(\.exe)?"
    r"\s+(-\S+\s+)*(install|uninstall|add|update|upgrade)\b",
    re.MULTILINE,
)
_START = r"(?:^|(?<=[;&|(]))[ \t]*"
# From the program's name to the end of its command. An & that touches both neighbours is part of an address.
_DOWNLOAD = re.compile(rf"""{_START}(?:{"|".join(PROGRAMS)})\s(?:"[^"]*"|'[^']*'|(?<=\w)&(?=\w)|[^;&|<>\n"'])*""", re.M)
_NEEDS_NETWORK = re.compile(rf"{_START}(git\s+(clone|pull|fetch)|kaggle)\s[^;&|\n]*", re.MULTILINE)
_ABSOLUTE_PATH = re.compile(r"""(?<=[\s=>])(?:"(/[^"$`]+)"|'(/[^']+)'|(/[^\s"';&|<>()*?$`\\]+)(?=[\s;&|]|$))""")
_DO_NOTHING = "cd ."  # in any shell
# Takes a source and a target, again and again. The target "-" is the standard output.
_COPY = (
    "import os,shutil,sys;a=sys.argv[1:];"
    "[shutil.copyfileobj(open(s,'rb'),sys.stdout.buffer) if t=='-' else "
    "(os.makedirs(os.path.dirname(t) or '.',exist_ok=True),shutil.copyfile(s,t)) "
    "for s,t in zip(a[::2],a[1::2]) if not(os.path.exists(t) and os.path.samefile(s,t))]"
)


class Commands:
    def __init__(self, files: FileHooks, network: Network, log: IncidentLog) -> None:
        self._files, self._network, self._log = files, network, log

    def install(self) -> None:
        wrapt.wrap_function_wrapper(subprocess, "Popen.__init__", self._start_process)
        wrapt.wrap_function_wrapper(os, "system", lambda run, _, args, __: run(self.rewritten(os.fsdecode(args[0]))))

    def rewritten(self, script: str) -> str:
        """Shell commands, one to a line."""
        if self._files.paths is None:
            return script
        return "\n".join(map(self._rewritten_line, script.replace("\\\n", " ").split("\n")))

    def _rewritten_line(self, line: str) -> str:
        if _INSTALL.search(line):
            self._log.add("install")
            return _DO_NOTHING
        for command in _NEEDS_NETWORK.finditer(line):
            self._network.note_use(command[0].strip())
        line = _ABSOLUTE_PATH.sub(self._rewritten_path, line)
        return _DOWNLOAD.sub(self._rewritten_download, line)

    def _rewritten_path(self, match: re.Match[str]) -> str:
        """For `!unzip /content/drive/MyDrive/images.zip -d /content/images`."""
        path = match[1] or match[2] or match[3]
        is_written = match.string[: match.start()].rstrip().endswith((">", " -O", " -o"))
        real = self._files.redirect(path, Paths.to_write if is_written else Paths.to_mention)
        return match[0] if real == path else _command([str(real)])

    def _rewritten_download(self, match: re.Match[str]) -> str:
        try:
            words = self._instead_of_download(shlex.split(match[0], comments=True))
        except ValueError:  # the shell will have its own word for it
            return match[0]
        return f" {_command(words)} " if words else match[0]

    def _instead_of_download(self, words: Sequence[str]) -> list[str] | None:
        """The command to run in its place, or None if it is to run as it is."""
        downloads = downloads_in(words)
        copies = []
        for download in downloads:
            if file := self._network.course_file_for(download.address):
                copies += [file, self._inside_box(download.target) if download.target else "-"]
            else:
                self._network.note_use(download.address)
        if not downloads:
            self._network.note_use(" ".join(words))
        if downloads and len(copies) == 2 * len(downloads):
            return [sys.executable, "-I", "-S", "-c", _COPY, *copies]
        return [sys.executable, "-I", "-S", "-c", "raise SystemExit(1)"] if self._network.is_closed else None

    def _inside_box(self, target: str) -> str:
        """A relative path is left to the shell, which may have changed its folder by then."""
        is_absolute = os.path.isabs(target) or is_spelled_for_another_system(target)
        return str(self._files.redirect(target, Paths.to_write)) if is_absolute else target

    def _start_process(self, start: Callable[..., None], _: object, args: Any, kwargs: Any) -> None:
        command = args[0] if args else kwargs.pop("args")
        if kwargs.get("shell") and isinstance(command, str):
            command = self.rewritten(command)
        elif isinstance(command, list | tuple) and command and self._files.paths is not None:
            command = self._rewritten_words(list(map(str, command))) or command
        start(command, *args[1:], **kwargs)

    def _rewritten_words(self, words: list[str]) -> list[str] | None:
        if _INSTALL.search(" ".join(words)):
            self._log.add("install")
            return [sys.executable, "-c", ""]
        return self._instead_of_download(words) if words[0] in PROGRAMS else None


def _command(words: Sequence[str]) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
