"""A student's or an author's Markdown as HTML. Nothing that they wrote runs, loads or links anything."""

import functools
import html
import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from markupsafe import Markup

from checker.teacher.formulas import as_html, formulas_in

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

MAX_CHARACTERS_AT_ONCE = 100_000  # some texts take the parsers a time that grows with the square of their length
MAX_TABLE_CELLS = 100_000  # short rows are filled up to the width of the first

_KEPT_TAGS = {
    "p", "div", "center", "blockquote", "pre", "code", "br", "hr", "h1", "h2", "h3", "h4", "h5", "h6",
    "b", "strong", "i", "em", "u", "s", "del", "ins", "strike", "sub", "sup", "small", "kbd", "tt",
    "ul", "ol", "li", "dl", "dt", "dd", "table", "caption", "thead", "tbody", "tfoot", "tr", "th", "td",
}  # fmt: skip
_DROPPED_TAGS = {"a", "span", "font", "big", "mark", "details", "summary", "figure", "figcaption", "colgroup", "col"}
_KEPT_NUMBERS = re.compile(r"""\b(colspan|rowspan|start)=["']?(\d{1,9})""")
_TAG = re.compile(
    r"""(?P<unseen> <!--(?:(?!<!--).)*?--> | <style[^<]*</style> )
    | <(?P<slash>/?)(?P<name>\w++) (?P<attributes>(?:\s++[\w-]++\s*=\s*(?:"[^"<]*"|'[^'<]*'|[^\s<>]++))*+) \s*/?>
    | <""",
    re.VERBOSE | re.DOTALL,
)
_PICTURE = re.compile(r"!\[([^\[\]<>]*)\]\([^()<>]*\)")
_LINK = re.compile(r"\[([^\[\]]+)\](?=\(https?://)")
_CODE = re.compile(r"(<code>.*?</code>|<pre>.*?</pre>)", re.DOTALL)
_STAND_IN = re.compile("\ufdd0[0-9]+\ufdd1")  # for a formula. Unicode keeps these two characters out of texts


@functools.lru_cache(maxsize=512)  # a class shares the text of its starter
def prose(markdown: str, keeps_lines: bool = True) -> Markup:
    """Markdown as HTML, with tables, formulas and simple HTML. Without `keeps_lines`, lines flow as in a notebook."""
    pieces = _pieces(markdown.replace("\r\n", "\n"))
    return Markup("".join(_rendered(piece, keeps_lines) for piece in pieces))


def _pieces(markdown: str) -> Iterator[str]:
    """The whole text. A very long one comes in pieces, which end with a paragraph where they can."""
    while len(markdown) > MAX_CHARACTERS_AT_ONCE:
        end = markdown.rfind("\n\n", MAX_CHARACTERS_AT_ONCE // 2, MAX_CHARACTERS_AT_ONCE)
        end = end if end > 0 else MAX_CHARACTERS_AT_ONCE
        yield markdown[:end]
        markdown = markdown[end:]
    yield markdown


def _rendered(markdown: str, keeps_lines: bool) -> str:
    """Formulas are taken out first, since Markdown would read their `*`, `_` and `\\`."""
    in_code, in_text = {}, {}  # what takes the place of each stand-in
    without_formulas, position = "", 0
    for number, formula in enumerate(formulas_in(markdown)):
        stand_in = f"\ufdd0{number}\ufdd1"
        in_code[stand_in], in_text[stand_in] = html.escape(markdown[formula.start : formula.end]), as_html(formula)
        without_formulas += markdown[position : formula.start] + stand_in
        position = formula.end
    lines = markdown.split("\n")
    reads_tables = len(lines) * max(line.count("|") for line in lines) <= MAX_TABLE_CELLS
    page = _safe(_reader(keeps_lines, reads_tables).render(without_formulas + markdown[position:]))

    parts = []
    for number, part in enumerate(_CODE.split(page)):
        parts.append(_put_back(in_code, part) if number % 2 else _put_back(in_text, _readable(part)))
    return "".join(parts)


def _put_back(formulas: Mapping[str, str], page: str) -> str:
    return _STAND_IN.sub(lambda found: formulas.get(found[0], ""), page)


def _readable(text: str) -> str:
    """Names each picture, and shows a link as its words and its address. A dollar may have been escaped twice."""
    text = _PICTURE.sub(lambda found: _picture(found[1]), text)
    return _LINK.sub(r"\1 ", text).replace(r"\$", "$")


@functools.cache
def _reader(keeps_lines: bool, reads_tables: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    reader = MarkdownIt("js-default", {"breaks": keeps_lines, "html": True})
    return reader.disable(["image", "link", "autolink", "reference", *([] if reads_tables else ["table"])])


def _safe(page: str) -> str:
    """The HTML with only harmless tags, each of them closed. Its headings stay out of the outline of our page."""
    import nh3

    numbers = {"td": {"colspan", "rowspan"}, "th": {"colspan", "rowspan"}, "ol": {"start"}}
    page = nh3.clean(_TAG.sub(_plain_tag, page), tags=_KEPT_TAGS, attributes=numbers)
    page = re.sub(r"<h\d>", '<div class="heading"><b>', page)
    return re.sub(r"</h\d>", "</b></div>", page)


def _plain_tag(found: re.Match[str]) -> str:
    """A tag without its styles. What only looks like one, such as `<class 'int'>` or `a<b and b>c`, stays text."""
    name = (found["name"] or "").lower()
    if name in _KEPT_TAGS:
        numbers = "".join(f" {key}={value}" for key, value in _KEPT_NUMBERS.findall(found["attributes"]))
        return f"<{found['slash']}{name}{numbers}>"
    if name == "img":
        return _picture("")
    return "" if found["unseen"] or name in _DROPPED_TAGS else found[0].replace("<", "&lt;")


def _picture(description: str) -> str:
    return f"<i>(picture: {description})</i>" if description else "<i>(picture)</i>"
