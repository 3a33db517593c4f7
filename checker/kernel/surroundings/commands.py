"""Rewrites the shell commands of a notebook: nothing is installed, and a download of a course's file is a copy."""

import os
import posixpath
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from typing import Any

import wrapt

from checker.kernel.cells import IncidentLog
from checker.kernel.surroundings.file_hooks import FileHooks, replace_function
from checker.kernel.surroundings.network import Network
from checker.kernel.surroundings.paths import Paths, is_spelled_for_another_system
from checker.notebooks.file_names import is_address, path_in_address

_DOWNLOADERS = ("wget", "curl", "gdown")


_INSTALL = re.compile(
    r"(^|[;&|]|-m)\s*(sudo\s+)?(\S*[/\\])?(uv\s+)?(pip[\d.]*|conda|mamba|micromamba|uv|apt|apt-get)(\.exe)?"
    r"\s+(-\S+\s+)*(install|uninstall|add|update|upgrade)\b",
    re.MULTILINE,
)
_START = r"(?:^|(?<=[;&|(])|(?<=\bthen )|(?<=\belse )|(?<=\bdo )|(?<=\btime ))[ \t]*"
# From the program's name to the end of its command. An & that touches both neighbours is part of an address.
_DOWNLOAD = re.compile(
    rf"""{_START}(?:{"|".join(_DOWNLOADERS)})\s(?:"[^"]*"|'[^']*'|(?<=\w)&(?=\w)|[^;&|<>\n"'])*""", re.M
)
_NEEDS_NETWORK = re.compile(rf"{_START}(git\s+(clone|pull|fetch)|kaggle)\s[^;&|\n]*", re.MULTILINE)
# An argument that the shell passes on as it stands, in quotes or not.
_WORD = re.compile(r"""(?<=[\s=>])(?:"([^"$`]+)"|'([^']+)'|((?:\\ |[^\s"';&|<>()*?$`\\])+))(?=[\s;&|)]|$)""")
_PATH = re.compile(r"(?!-|.*://)(?=.*[./])[^\n\0]{1,250}")
_DO_NOTHING = "cd ."  # in any shell
# Takes a source and a target, again and again. The target "-" is the standard output.
_COPY = (
    "import os,shutil,sys;a=sys.argv[1:];"
    "[shutil.copyfileobj(open(s,'rb'),sys.stdout.buffer) if t=='-' else "
    "(os.makedirs(os.path.dirname(t) or '.',exist_ok=True),shutil.copyfile(s,t)) "
    "for s,t in zip(a[::2],a[1::2]) if not(os.path.exists(t) and os.path.samefile(s,t))]"
)


class Commands:
    """Wraps `subprocess` and `os.system`, through which `!` goes too."""

    def __init__(self, files: FileHooks, network: Network, log: IncidentLog) -> None:
        self._files, self._network, self._log = files, network, log

    def install(self) -> None:
        wrapt.wrap_function_wrapper(subprocess, "Popen.__init__", self._start_process)
        replace_function("os", "system", self._system)

    def rewritten(self, script: str) -> str:
        """The script to run in place of this one, which has one command to a line."""
        if self._files.paths is None:
            return script
        return "\n".join(map(self._rewritten_line, script.replace("\\\n", " ").split("\n")))

    def _rewritten_line(self, line: str) -> str:
        if _INSTALL.search(line):
            self._log.add("install")
            return _DO_NOTHING
        for command in _NEEDS_NETWORK.finditer(line):
            self._network.note_use(command[0].strip())
        if _DOWNLOAD.search(line):  # its other words may name the file that it is about to write
            return _DOWNLOAD.sub(self._rewritten_download, _WORD.sub(self._rewritten_absolute_word, line))
        return _WORD.sub(self._rewritten_word, line)

    def _rewritten_word(self, match: re.Match[str]) -> str:
        """Puts the real path in place of a word that may be one, as in `!unzip /content/drive/images.zip`."""
        word = match[1] or match[2] or match[3].replace("\\ ", " ")
        if not _PATH.fullmatch(word):
            return match[0]
        path = os.path.expanduser(word)
        is_written = match.string[: match.start()].rstrip().endswith(">")
        real = self._files.redirect(path, Paths.to_write if is_written else Paths.to_mention)
        return match[0] if real == path else _command([str(real)])

    def _rewritten_absolute_word(self, match: re.Match[str]) -> str:
        is_target = match.string[: match.start()].rstrip().endswith(("O", "o", "P", "="))
        return self._rewritten_word(match) if match[0].lstrip("'\"").startswith("/") and not is_target else match[0]

    def _system(self, system: Callable[[str], int], /, command: str) -> int:
        script, bash = self.rewritten(os.fsdecode(command)), _bash()
        return system(f"exec {_command([bash, '-c', script])}" if bash else script)

    def _rewritten_download(self, match: re.Match[str]) -> str:
        try:
            words = self._instead_of_download(shlex.split(match[0], comments=True))
        except ValueError:  # the shell will have its own word for it
            return match[0]
        return f" {_command(words)} " if words else match[0]

    def _instead_of_download(self, words: Sequence[str]) -> list[str] | None:
        """The command to run in place of a `wget`, `curl` or `gdown`, or None if that is to run as it is."""
        addresses = [word for word in words if is_address(word)]
        copies = []
        for address in addresses:
            if file := self._network.course_file_for(address):
                target = _target(words, address)
                # A relative path is left to the shell, which may have changed its folder by then.
                if os.path.isabs(target) or is_spelled_for_another_system(target):
                    target = str(self._files.redirect(target, Paths.to_write))
                copies += [file, target]
            else:
                self._network.note_use(address)
        if not addresses:
            self._network.note_use(" ".join(words))
        if addresses and len(copies) == 2 * len(addresses):
            return [sys.executable, "-I", "-S", "-c", _COPY, *copies]
        return [sys.executable, "-I", "-S", "-c", "raise SystemExit(1)"] if self._network.is_closed else None

    def _start_process(self, start: Callable[..., None], _: object, args: Any, kwargs: Any) -> None:
        command = args[0] if args else kwargs.pop("args")
        if kwargs.get("shell") and isinstance(command, str):
            command = self.rewritten(command)
            kwargs["executable"] = kwargs.get("executable") or _bash()
        elif isinstance(command, list | tuple) and command and self._files.paths is not None:
            command = self._rewritten_words(list(map(os.fsdecode, command))) or command
        start(command, *args[1:], **kwargs)

    def _rewritten_words(self, words: list[str]) -> list[str] | None:
        if _INSTALL.search(" ".join(words)):
            self._log.add("install")
            return [sys.executable, "-c", ""]
        if words[0] in _DOWNLOADERS:
            return self._instead_of_download(words)
        arguments = [
            str(self._files.redirect(word, Paths.to_mention)) if _PATH.fullmatch(word) else word for word in words[1:]
        ]
        program = _bash() if words[0] == "sh" else None
        return [program or words[0], *arguments]


def _bash() -> str | None:
    """The shell to use, as in Jupyter. Debian's sh gives up when a signal comes while the sandbox weighs its fork."""
    return None if os.name == "nt" else shutil.which("bash")


def _command(words: Sequence[str]) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _target(words: Sequence[str], address: str) -> str:
    """Where the command with these words would put what it fetches. That is "-" for the standard output."""
    name = posixpath.basename(path_in_address(address)) or "index.html"
    if posixpath.basename(words[0]).removesuffix(".exe") == "curl":
        keeps_name = any(re.fullmatch(r"-[a-zA-Z]*O[a-zA-Z]*|--remote-name", word) for word in words)
        return _option(words, "o", "--output") or (name if keeps_name else "-")
    folder = _option(words, "P", "--directory-prefix") or ""
    chosen = _option(words, "O", "--output-document") or _option(words, "O", "--output")
    return chosen or posixpath.join(folder, name)


def _option(words: Sequence[str], letter: str, long_name: str) -> str | None:
    """An option's value, in any of the forms `-O x`, `-qOx`, `--output x` and `--output=x`."""
    for word, following in zip(words, [*words[1:], None], strict=True):
        if match := re.fullmatch(rf"-[a-zA-Z]*?{letter}(.*)|{long_name}(?:=(.*))?", word):
            return match[1] or match[2] or following
    return None
