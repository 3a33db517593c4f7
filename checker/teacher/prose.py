"""A student's or an author's Markdown as HTML. Whatever they wrote stays text."""

import contextlib
import functools
import html
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

MAX_RENDERED_CHARACTERS = 30_000
MAX_FORMULA_CHARACTERS = 2000
_MATHML = {
    "math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "ms", "msub", "msup", "msubsup", "mfrac", "msqrt", "mroot",
    "mover", "munder", "munderover", "mtable", "mtr", "mtd", "mstyle", "mpadded", "mphantom", "menclose",
}  # fmt: skip
_MATHML_ATTRIBUTES = {"display", "mathvariant", "stretchy", "fence", "form", "linethickness", "accent", "columnalign"}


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
