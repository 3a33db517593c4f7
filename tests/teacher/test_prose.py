"""Markdown as our pages show it: its formulas, its HTML, and very long texts."""

import html
import re

import pytest

from checker.teacher import prose as module
from checker.teacher.prose import prose


def formulas(markdown):
    found = re.findall(r'<span class="formula" data-tex="([^"]*)" data-display="(\w+)">', prose(markdown))
    return [(html.unescape(tex), display) for tex, display in found]


def text_of(markdown):
    return html.unescape(re.sub(r"<[^>]*>", "", prose(markdown))).strip()


ALIGN = "\\begin{align}\na &= b \\\\\n- c &= d\n\\end{align}"
FOUND = {
    "So $ x $ is": [("x", "inline")],
    "$a_1 * b_1 * c$ and $$d$$": [("a_1 * b_1 * c", "inline"), ("d", "block")],
    "$a$$b$": [("a", "inline"), ("b", "inline")],
    "So\n$$\na\n=\nb\n$$": [("a\n=\nb", "block")],
    ALIGN: [(ALIGN, "block")],
    r"\\(a\\) and \\[b\\]": [("a", "inline"), ("b", "block")],
    r"$\text{if $x$} + \$1$": [(r"\text{if $x$} + \$1", "inline")],
    "| a |\n|---|\n| $|x|$ |": [("|x|", "inline")],
    "It costs $5.\n\nSo $2x$": [("2x", "inline")],
    '$"a" < b$': [('"a" < b', "inline")],
}


@pytest.mark.parametrize("markdown", FOUND)
def test_formulas_are_found_as_in_jupyterlab(markdown):
    assert formulas(markdown) == FOUND[markdown]


NO_FORMULA = {
    "$5 or $6": "$5 or $6",
    r"\$a or \$b": "$a or $b",
    r"\\$a or \\$b": "$a or $b",
    "`$a` and `$b`": "$a and $b",
    "`$a<b$`": "$a<b$",
    "```\n$$a$$ \\$\n```": "$$a$$ \\$",
    "    $a$": "$a$",
    "$a\n\nb$": "$a\nb$",
}


@pytest.mark.parametrize("markdown", NO_FORMULA)
def test_prices_and_code_are_no_formulas(markdown):
    assert (formulas(markdown), text_of(markdown)) == ([], NO_FORMULA[markdown])


@pytest.mark.parametrize("name", ["aligned", "align", "align*", "split", "eqnarray", "cases", "pmatrix", "vmatrix"])
def test_an_environment_has_its_rows_and_columns_and_nothing_else(name):
    markdown = rf"$$\begin{{{name}}} a & b \label{{x}} \\[2pt] c & d \end{{{name}}}$$"
    assert (prose(markdown).count("<mtr>"), prose(markdown).count("<mtd")) == (2, 4)
    assert text_of(markdown).strip("{()|") == "abcd"


@pytest.mark.parametrize(
    "tex", [r"\unknown{x}", "a & b", "x^", r"\begin{CD} a \\ b \end{CD}", r"\newcommand{\a}{\a\a}\a"]
)
def test_a_formula_that_would_be_garbled_is_shown_as_its_source(tex):
    assert "<math" not in prose(f"${tex}$") and text_of(f"${tex}$") == tex


def test_simple_html_reads_as_in_a_notebook_and_its_headings_are_not_ours():
    page = prose('# A\n<center><font color="red"><B>b</B></font><br/><H2 id=x>c</H2></center><!-- d --></div><i>e')
    assert page.replace("\n", "") == (
        '<div class="heading"><b>A</b></div><center><b>b</b><br><div class="heading"><b>c</b></div></center><i>e</i>'
    )
    assert '<td colspan="2">a</td>' in prose("<table>\n<tr><td colspan=2 style='color: red'>a</td></tr>\n</table>")
    assert text_of("![A plot](a.png) [here](https://a.example)") == "(picture: A plot) here (https://a.example)"


@pytest.mark.parametrize(
    "text", ["<class 'int'> it is", "if a<b and b>c", "<script>a</script>", "a <!-- b", "<style> a"]
)
def test_what_is_no_simple_html_stays_text(text):
    assert text_of(text) == text


def test_nothing_runs_loads_or_links():
    page = prose(
        '<img src=x onerror="a()"> <a href="http://a.example">a</a> <b onclick="a()" id="exercise-1">b</b> '
        '<iframe src=x></iframe> <td colspan="$x$">c</td> [d](javascript:a()) <http://a.example> '
        r'$\href{javascript:a()}{e} \style{color:red}{f} \text{</math><img src=x>}$ $" onclick="a()$'
    )
    tags = re.findall(r"<(\w+)([^>]*)>", page)
    assert {name for name, _ in tags if not name.startswith("m")} <= {"p", "i", "b", "span", "code"}
    names = {name for _, attributes in tags for name in re.findall(r'([\w-]+)="[^"]*"', attributes)}
    assert names <= {"class", "data-tex", "data-display", "display", "stretchy"}


def test_a_long_text_is_rendered_whole(monkeypatch):
    monkeypatch.setattr(module, "MAX_CHARACTERS_AT_ONCE", 10_000)
    page = prose(f"**{'word ' * 100}end** $x$\n\n" * 70 + "Z" * 25_000)
    assert page.count("<strong>") == page.count("<math") == 70 and page.count("Z") == 25_000


def test_lines_flow_in_a_notebook_and_are_kept_in_an_answer():
    assert "<br>" in prose("a\nb") and "<br>" not in prose("a\nb", keeps_lines=False)


def test_a_short_text_cannot_grow_into_a_huge_table():
    assert len(prose("|a" * 400 + "\n" + "|-" * 400 + "\n" + "a\n" * 400)) < 10_000
