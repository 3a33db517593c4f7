"""Our HTML pages, and a student's code within them. Whatever a student wrote stays text."""

import base64
import difflib
import functools
import hashlib
import html
import re
import statistics
from collections.abc import Callable, Collection, Hashable
from importlib import resources
from typing import Any, NamedTuple
from urllib.parse import quote

import jinja2
from markupsafe import Markup, escape
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, String, is_token_subtype

from checker.grade.result import points
from checker.notebooks.parsing import try_parse
from checker.teacher.prose import prose
from checker.values.show import plural, shorten

MAX_HIGHLIGHTED_CHARACTERS = 50_000
_WORD_OR_SIGN = re.compile(r"(\s*)(-?\w+(?:\.\d+(?:e[-+]?\d+)?)?|\S)")  # with the space before it
_CLASSES = ((Comment, "c"), (Keyword, "k"), (String, "s"), (Number, "n"), (Name.Builtin, "b"), (Name.Function, "b"))


class CodeLine(NamedTuple):
    number: int
    html: Markup
    is_marked: bool


def code_lines(code: str, first: int = 1, marked: Collection[int] = ()) -> list[CodeLine]:
    """The code's lines, highlighted and numbered from `first`."""
    return [CodeLine(number, line, number in marked) for number, line in enumerate(_highlighted(code), first)]


@functools.lru_cache(maxsize=512)
def _highlighted(code: str) -> tuple[Markup, ...]:
    if len(code) > MAX_HIGHLIGHTED_CHARACTERS:
        return tuple(map(escape, code.split("\n")))
    lines: list[list[str]] = [[]]
    for kind, text in PythonLexer(stripnl=False, ensurenl=False).get_tokens(code):
        name = _class_of(kind)
        for position, part in enumerate(map(html.escape, text.split("\n"))):
            lines += [[]] if position else []
            lines[-1].append(f'<i class="{name}">{part}</i>' if name and part else part)
    return tuple(Markup("".join(line)) for line in lines)


@functools.cache
def _class_of(kind: Any) -> str | None:
    """The CSS class for a kind of token."""
    return next((name for general, name in _CLASSES if is_token_subtype(kind, general)), None)


@functools.lru_cache(maxsize=512)
def differences(one: str, other: str) -> tuple[Markup, Markup]:
    """Both texts as HTML, with the words and numbers marked that the other lacks in that place."""
    sides = [_WORD_OR_SIGN.findall(text) for text in (one, other)]
    these, those = ([word for _, word in side] for side in sides)
    blocks = difflib.SequenceMatcher(None, these, those, autojunk=False).get_matching_blocks()
    if sum(block.size for block in blocks) * 4 < max(len(these), len(those)) - 1:
        return escape(one), escape(other)  # they have next to nothing in common, so marks would only be noise
    marked = []
    for number, side in enumerate(sides):
        shared = {block[number] + step for block in blocks for step in range(block.size)}
        words = (
            space + (html.escape(word) if position in shared else f"<mark>{html.escape(word)}</mark>")
            for position, (space, word) in enumerate(side)
        )
        marked.append(Markup(re.sub("</mark>( ?)<mark>", r"\1", "".join(words))))
    return marked[0], marked[1]


def with_code(message: str) -> Markup:
    """A message of ours as HTML, with code where it has backticks."""
    parts = message.split("`") if message.count("`") % 2 == 0 else [message]
    return Markup("").join(Markup("<code>%s</code>") % part if n % 2 else part for n, part in enumerate(parts))


def environment(*packages: str) -> jinja2.Environment:
    """An environment for the templates of this package, and of the `packages` that build on them."""
    templates = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(package) for package in (*packages, "checker.teacher")]),
        autoescape=jinja2.select_autoescape(disabled_extensions=("js", "css"), default=True),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters.update(points=points, plural=plural, median=statistics.median, quote=quote)
    templates.filters.update(code_lines=code_lines, prose=prose, with_code=with_code, zip=zip)
    templates.filters.update(sha256=_sha256, shorten=shorten)
    templates.globals.update(cached=_cached, embedded=_embedded, differences=differences)
    templates.tests.update(python_code=try_parse)
    return templates


@functools.lru_cache(maxsize=4096)
def _cached(macro: Callable[..., Markup], *arguments: Hashable) -> Markup:
    """What a macro gives for these arguments. The table of a large class is mostly as it was the last time."""
    return macro(*arguments)


@functools.cache
def _embedded(name: str) -> Markup:
    """A script or a style sheet of ours, for a page that has to be one file."""
    return Markup(resources.files("checker.teacher").joinpath("static", name).read_text(encoding="utf-8"))


def _sha256(script: str) -> str:
    """The form in which a page's policy names the script that it allows."""
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


_templates = functools.cache(environment)


def render(page: str, **content: object) -> str:
    return _templates().get_template(f"{page}.html").render(content)
