"""Our HTML pages, and a student's code and Markdown within them. Whatever a student wrote stays text."""

import base64
import contextlib
import functools
import hashlib
import html
import statistics
from collections.abc import Collection
from importlib import resources
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote

import jinja2
from markupsafe import Markup, escape
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, String, is_token_subtype

from checker.grade.result import points
from checker.notebooks.parsing import try_parse
from checker.values.show import plural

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


def with_code(message: str) -> Markup:
    """A message of ours as HTML, with code where it has backticks."""
    parts = message.split("`") if message.count("`") % 2 == 0 else [message]
    return Markup("").join(Markup("<code>%s</code>") % part if n % 2 else part for n, part in enumerate(parts))


def prose(markdown: str) -> Markup:
    """Markdown as HTML, with tables and formulas, and without HTML, links or pictures."""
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
    templates.tests.update(python_code=try_parse)
    return templates


@functools.cache
def _templates() -> jinja2.Environment:
    templates = environment()
    script = resources.files("checker.teacher").joinpath("templates/tables.js").read_text(encoding="utf-8")
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    templates.globals.update(table_script=Markup(script), table_script_hash=script_hash)
    return templates


def render(page: str, **content: object) -> str:
    return _templates().get_template(f"{page}.html").render(content)
