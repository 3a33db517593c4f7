"""A student's code and Markdown as HTML. Whatever they wrote stays text."""

import contextlib
import functools
import html
from collections.abc import Collection
from typing import TYPE_CHECKING, Any, NamedTuple

from markupsafe import Markup, escape
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, String, is_token_subtype

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

MAX_HIGHLIGHTED_CHARACTERS = 50_000
MAX_RENDERED_CHARACTERS = 30_000
MAX_FORMULA_CHARACTERS = 2000
_CLASSES = ((Comment, "c"), (Keyword, "k"), (String, "s"), (Number, "n"), (Name.Builtin, "b"), (Name.Function, "b"))
_MATHML = {
    "math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "ms", "msub", "msup", "msubsup", "mfrac", "msqrt", "mroot",
    "mover", "munder", "munderover", "mtable", "mtr", "mtd", "mstyle", "mpadded", "mphantom", "menclose",
}  # fmt: skip
_MATHML_ATTRIBUTES = {"display", "mathvariant", "stretchy", "fence", "form", "linethickness", "accent", "columnalign"}


class CodeLine(NamedTuple):
    number: int
    html: Markup
    is_marked: bool


def code_lines(code: str, first: int = 1, marked: Collection[int] = ()) -> list[CodeLine]:
    """`first` is the number of the first line."""
    return [CodeLine(number, line, number in marked) for number, line in enumerate(_highlighted(code), first)]


@functools.lru_cache(maxsize=512)
def _highlighted(code: str) -> tuple[Markup, ...]:
    if len(code) > MAX_HIGHLIGHTED_CHARACTERS:
        return tuple(map(escape, code.split("\n")))
    lines: list[list[str]] = [[]]
    for kind, text in PythonLexer(stripnl=False, ensurenl=False).get_tokens(code):
        name = next((name for general, name in _CLASSES if is_token_subtype(kind, general)), None)
        for position, part in enumerate(map(html.escape, text.split("\n"))):
            lines += [[]] if position else []
            lines[-1].append(f'<i class="{name}">{part}</i>' if name and part else part)
    return tuple(Markup("".join(line)) for line in lines)


def with_code(message: str) -> Markup:
    """A message of ours, in which backticks stand around code."""
    parts = message.split("`") if message.count("`") % 2 == 0 else [message]
    return Markup("").join(Markup("<code>%s</code>") % part if n % 2 else part for n, part in enumerate(parts))


def prose(markdown: str) -> Markup:
    """With tables and formulas, and without HTML, links or pictures."""
    rest = markdown[MAX_RENDERED_CHARACTERS:]
    return Markup(_markdown().render(markdown[:MAX_RENDERED_CHARACTERS])) + (
        Markup("<pre>%s</pre>") % rest if rest else ""
    )


@functools.cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt
    from mdit_py_plugins.dollarmath import dollarmath_plugin

    reader = MarkdownIt("js-default", {"breaks": True}).disable(["image", "link", "autolink", "reference"])
    return reader.use(dollarmath_plugin, allow_labels=False, double_inline=True, allow_space=False, renderer=_formula)


def _formula(latex: str, options: dict[str, Any]) -> str:
    import nh3
    from latex2mathml.converter import convert

    with contextlib.suppress(Exception):  # it has an exception of its own for each kind of bad formula
        if len(latex) <= MAX_FORMULA_CHARACTERS:
            mathml = convert(latex, display="block" if options.get("display_mode") else "inline")
            return nh3.clean(mathml, tags=_MATHML, attributes={"*": _MATHML_ATTRIBUTES})
    return f"<code>{html.escape(latex)}</code>"
