"""The examples in the manual give the output that it shows. `pytest -m slow --snapshot-update` writes that anew.

Each page starts in a folder with a copy of examples/. A block with `title="PATH"` is saved as that file. In a `console`
block, each line that begins with $ is run, and `...` in its output stands for any text.
"""

import doctest
import re
import shlex
import shutil
import subprocess

import pytest
from helpers import CHECK, ROOT, needs_sandbox, write

PAGES = {path.name: path for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}
BLOCK = re.compile(r'^```(?P<language>\w*)(?: title="(?P<title>[^"]+)")?\n(?P<text>.*?)^```$', re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (?P<line>.*)\n(?P<output>(?:(?!\$ ).*\n)*)", re.MULTILINE)


def text_of(page):
    return PAGES[page].read_text(encoding="utf-8")


class Reader:
    """Does what the page says."""

    def __init__(self, folder):
        self.folder = folder

    def follow(self, block):
        """Returns the block as it should be."""
        if block["title"]:
            write(self.folder / block["title"], block["text"])
        return f"```console\n{COMMAND.sub(self.type, block['text'])}```" if block["language"] == "console" else block[0]

    def type(self, command):
        program, *arguments = shlex.split(command["line"])
        if program == "cd":
            self.folder /= arguments[0]
            return command[0]
        line = [*(CHECK if program == "check" else [program]), *arguments]
        done = subprocess.run(line, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8")
        output = re.sub(r" +\n", "\n", done.stdout).lstrip("\n")
        is_as_shown = doctest.OutputChecker().check_output(command["output"], output, doctest.ELLIPSIS)
        return command[0] if is_as_shown else f"$ {command['line']}\n{output}"


@needs_sandbox
@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if "\n$ " in text_of(page)])
def test_the_examples_give_what_is_shown(page, tmp_path, request):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    real = BLOCK.sub(Reader(tmp_path).follow, text_of(page))
    if request.config.option.update_snapshots:
        write(PAGES[page], real)
    assert text_of(page) == real


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_each_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", BLOCK.sub("", text_of(page))):
        target = PAGES[page].parent / path if path else PAGES[page]
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"
