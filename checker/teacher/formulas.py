"""Finds the formulas in Markdown as JupyterLab does, and writes them as MathML."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree

from markupsafe import Markup

MAX_CHARACTERS = 5000  # a longer formula is shown as its source

_OPENING = re.compile(r"\\\$|\$\$?|\\\\[(\[]|\\begin\{[A-Za-z]+\*?\}")
_CLOSING = {"$": "$", "$$": "$$", r"\\(": r"\\)", r"\\[": r"\\]"}
# A formula reaches neither into the next paragraph nor into code.
_WITHIN = re.compile(r"(?P<stop>\n[ \t]*\n|`|\n~~~)|\\.|[${}]")

# What latex2mathml gets wrong, and the same in TeX that it gets right.
_REWRITTEN = {
    r"(\\begin|\\end)\{(?:align|aligned|flalign|split)\*?\}": r"\1{align*}",
    r"(\\begin|\\end)\{(?:gather|gathered|multline)\*?\}": r"\1{matrix}",
    r"\\begin\{eqnarray\*?\}": r"\\begin{array}{rcl}",
    r"\\end\{eqnarray\*?\}": r"\\end{array}",
    r"(?:\\begin|\\end)\{(?:equation|displaymath)\*?\}|\\label\{[^{}]*\}": "",
    r"\\begin\{vmatrix\}": r"\\left|\\begin{matrix}",
    r"\\end\{vmatrix\}": r"\\end{matrix}\\right|",
    r"\\tag\*?\{([^{}]*)\}": r"\\qquad\\text{(\1)}",
    r"\\(log|ln|exp|sin|cos|tan|det)(?![A-Za-z])": r"\\operatorname{\1}",
    r"\\\\\[[\d.-]+[a-z]{2}\]": r"\\\\",
}
# Another environment comes out as one row, and a macro can grow without bound.
_NOT_CONVERTED = re.compile(
    r"\\begin\{(?!(?:align\*|array|cases|(?:[pbBvV]|small)?matrix)\})|\\(?:def\b|(?:re)?new(?:command|env)|Declare)"
)
_TAGS = {
    "math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "ms", "msub", "msup", "msubsup", "mfrac", "msqrt", "mroot",
    "mover", "munder", "munderover", "mtable", "mtr", "mtd", "mstyle", "mpadded", "mphantom", "menclose",
}  # fmt: skip
_ATTRIBUTES = {
    "display", "displaystyle", "mathvariant", "stretchy", "fence", "form", "linethickness", "accent", "columnalign",
    "columnspacing", "notation", "width", "movablelimits",
}  # fmt: skip


class Formula(NamedTuple):
    start: int
    end: int  # with its delimiters
    tex: str
    is_block: bool


def formulas_in(markdown: str) -> Iterator[Formula]:
    """Each formula, in one pass over the text. Unlike JupyterLab, this takes "$5 or $6" for two prices."""
    position = 0
    while opening := _OPENING.search(markdown, position):
        position = opening.end()
        if opening[0] == r"\$":
            continue
        closing = _CLOSING.get(opening[0]) or opening[0].replace("begin", "end", 1)
        position = _end_of_formula(markdown, opening.end(), closing)
        end = position + len(closing)
        are_prices = closing == "$" and all(markdown[at : at + 1].isdigit() for at in (opening.end(), end))
        if markdown.startswith(closing, position) and not are_prices:
            tex = markdown[opening.end() : position] if opening[0] in _CLOSING else markdown[opening.start() : end]
            yield Formula(opening.start(), end, tex.strip(), is_block=opening[0] not in ("$", r"\\("))
            position = end


def _end_of_formula(markdown: str, start: int, closing: str) -> int:
    """Where the `closing` delimiter is, outside any braces. Without one, where the search had to stop."""
    depth = 0
    for token in _WITHIN.finditer(markdown, start):
        if token["stop"] or (depth <= 0 and markdown.startswith(closing, token.start())):
            return token.start()
        depth += (token[0] == "{") - (token[0] == "}")
    return len(markdown)


def as_html(formula: Formula) -> Markup:
    """The formula as MathML, or else as its source. A page with KaTeX can draw it anew from `data-tex`."""
    display = "block" if formula.is_block else "inline"
    shown = _as_mathml(formula.tex, display) or Markup("<code>%s</code>") % formula.tex
    return Markup('<span class="formula" data-tex="%s" data-display="%s">%s</span>') % (formula.tex, display, shown)


def _as_mathml(tex: str, display: str) -> Markup | None:
    """None for a formula that would not come out as it was meant."""
    import nh3
    from latex2mathml.converter import convert_to_element

    for wrong, right in _REWRITTEN.items():
        tex = re.sub(wrong, right, tex)
    if len(tex) > MAX_CHARACTERS or _NOT_CONVERTED.search(tex):
        return None
    if r"\\" in tex and r"\begin" not in tex:  # browsers break a formula only between the rows of a table
        tex = rf"\begin{{matrix}}{tex}\end{{matrix}}"
    try:
        math = convert_to_element(tex, display=display)
        for element in math.iter():
            text = re.sub(r"\\([_%&#])", r"\1", element.text or "")
            if re.search(r"[\\$]|^&$", text):  # TeX that it did not know. A real \, $ or & comes as an entity
                return None
            element.text = html.unescape(text)
        mathml = ElementTree.tostring(math, encoding="unicode")
    except Exception:  # it has an exception of its own for each kind of bad formula
        return None
    return Markup(nh3.clean(mathml, tags=_TAGS, attributes={"*": _ATTRIBUTES}))
