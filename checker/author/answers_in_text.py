"""Finds what looks like an answer in a starter's text, where the course has no marked solution to compare it with."""

import ast
import difflib
import re
from collections.abc import Collection, Iterator
from itertools import pairwise

from checker.notebooks.parsing import has_placeholder, parse

_OPENINGS = [
    words
    for verb in ("begin", "start")
    for noun in ("solution", "soln", "answer", "hidden", "hidden tests")
    for words in (f"{verb} {noun}", f"{noun} {verb}")
]
_LABELS = ["solution", "answer", "model answer", "model solution", "sample answer", "sample solution"]
_STARTS_HERE = re.compile(r"\W*(solution|soln|answer) (start|begin)s? (here|below)\W*", re.I)
_CLOSING = re.compile(r"\W*(end\b|\w+[ _-]ends?( here)?\W*$)", re.IGNORECASE)
# Such as "**Answer:** It rains" or "# Solution 2: use a loop".
_LABEL_BEFORE_TEXT = re.compile(
    r"[\s>#*_]*(?:(?:model |sample |example )?(?:answer|solution|ans)(?: \d+)?|(?-i:(?<=\*\*)A))[\s*_]*:(.*)", re.I
)
_BLANK = re.compile(
    r"[\W_]*(pass|none|todo|tbd|raise NotImplementedError.*|(return|[\w, ]+=)\s*(None|0)?)?[\W_]*$"
    r"|.*\b(your?|here|todo)\b|\s*(def|class|import|from) ",
    re.IGNORECASE,
)
_INSTRUCTIONS = (
    "add|answer|apply|assign|build|calculate|call|check|choose|comment|compare|complete|compute|consider|convert|count|"
    "create|define|describe|determine|discuss|display|do|draw|execute|explain|fill|find|finally|first|fit|give|hint|"
    "identify|implement|import|interpret|justify|keep|let|list|load|look|make|name|next|note|now|place|please|plot|"
    "print|put|read|recall|remember|replace|report|return|round|run|save|say|see|select|set|show|sort|state|step|"
    "store|submit|suppose|take|test|then|think|tip|try|type|use|using|write|exercise|question|problem|task|part"
)
_ADDRESSES_THE_READER = re.compile(
    rf"\?|^\s*#|<h\d|\b(your?|we will|we'll|below|following|next)\b|(^|[.:,!]\s)[\W\d_]*({_INSTRUCTIONS})\b",
    re.IGNORECASE | re.MULTILINE,
)
_ASKS_FOR_WORDS = re.compile(
    r"\bwhy\b.*\?|\bwhat (do|can) you\b|(^|[.:?*]\s*|\band )(explain|describe|interpret|discuss|justify|comment on)\b",
    re.IGNORECASE | re.MULTILINE,
)
_REPLY = re.compile(r"[\W_]*(because\b|(yes|no)[,.])", re.IGNORECASE)
_MIN_WORDS = 4


def under_a_label(text: str, is_code: bool) -> list[str]:
    """The lines at and below what resembles a marker, such as `# BEGIN ANSWER`, unless they are only placeholders."""
    lines = [line for line in text.split("\n") if line.strip()]
    for index, line in enumerate(lines):
        code, _, comment = line.partition("#") if is_code else ("", "", line)
        opens, label = _resembles(comment, _OPENINGS), _LABEL_BEFORE_TEXT.match(comment)
        if not (opens or label or _resembles(comment, _LABELS) or _STARTS_HERE.fullmatch(comment)):
            continue
        below = lines[index + 1 :]
        end = next((number for number, other in enumerate(below) if _CLOSING.match(other)), len(below))
        content = [code] if code.strip() else [label[1] if label else "", *below[:end]]
        if has_content("\n".join(content)) or (opens and not below):
            return [line] if code.strip() else [line, *below[:end]]
    return []


def _resembles(text: str, phrases: list[str]) -> bool:
    words = " ".join(re.findall(r"[a-z]+", text.lower()))
    is_plural = words.removesuffix("s") in _LABELS and words not in _LABELS  # a heading such as "Answers"
    return "your" not in words and not is_plural and bool(difflib.get_close_matches(words, phrases, cutoff=0.85))


def has_content(text: str) -> bool:
    """Whether there is more to it than placeholders and requests to fill them in."""
    return any(not _BLANK.match(line) for line in text.split("\n"))


def commented_out(code: str, variables: Collection[str]) -> list[str]:
    """The comments that hold code which works out one of the variables, or returns the result of their function."""
    defines_one = any(re.search(rf"\bdef {re.escape(name)}\(", code) for name in variables)
    found = []
    for line in code.split("\n"):
        comment = line.partition("#")[2].lstrip("# \t")
        match parse(comment).body:
            case [ast.Assign([ast.Name(name)], value)] if name in variables:
                found += [line] if _works_something_out(value, comment) else []
            case [ast.Return(ast.expr() as value)] if defines_one:
                found += [line] if _works_something_out(value, comment) else []
    return found


def code_within(markdown: str) -> str:
    """Each line of the text, and each part of one between backticks, as a comment."""
    return "\n".join(f"# {part}" for part in re.split(r"[`\n]+", markdown))


def showing_a_value(code: str, solutions: Collection[str], variables: Collection[str]) -> list[str]:
    """The lines that print or display the very expression by which a solution works out one of the variables."""
    secrets = set()
    for solution in solutions:
        for statement in parse(solution).body:
            match statement:
                case ast.Assign([ast.Name(name)], value) if name in variables and _works_something_out(value, ""):
                    secrets.add(_in_one_spelling(value))
    shown = (
        value for statement in parse(code).body if isinstance(statement, ast.Expr) for value in _shown(statement.value)
    )
    return [ast.unparse(value) for value in shown if _in_one_spelling(value) in secrets]


def _shown(value: ast.expr) -> Iterator[ast.expr]:
    """The expression, and those that it prints, rounds or puts into a text."""
    yield value
    match value:
        case ast.Call(ast.Name("print" | "display" | "round"), parts) | ast.JoinedStr(parts):
            yield from (inner for part in parts for inner in _shown(part))
        case ast.FormattedValue(inner):
            yield from _shown(inner)


def _in_one_spelling(value: ast.expr) -> str:
    """The code, with `rain.mm` for `rain["mm"]`."""
    return re.sub(r"\['(\w+)'\]", r".\1", ast.unparse(value))


def _works_something_out(value: ast.expr, code: str) -> bool:
    return any(isinstance(node, ast.Call | ast.BinOp | ast.Subscript) for node in ast.walk(value)) and not (
        has_placeholder(code) or "___" in code
    )


def paragraphs(markdown: str) -> list[str]:
    return [paragraph for paragraph in re.split(r"\n\s*\n", markdown) if paragraph.strip()]


def is_statement(markdown: str) -> bool:
    """Whether it only tells something: it has no heading, question or instruction, and is no placeholder."""
    words = re.findall(r"\b[^\W\d]+\b", re.sub(r"<[^>]*>|!?\[[^]]*\]\([^)]*\)", "", markdown))
    return len(words) >= _MIN_WORDS and not _ADDRESSES_THE_READER.search(markdown) and has_content(markdown)


def is_instruction(text: str) -> bool:
    return bool(re.match(rf"[\W\d_]*({_INSTRUCTIONS})\b", text, re.IGNORECASE))


def asks_for_words(markdown: str) -> bool:
    """Whether it ends by asking for an explanation."""
    return any(_ASKS_FOR_WORDS.search(last) for last in paragraphs(markdown)[-1:])


def ends_in_question(markdown: str) -> bool:
    return bool(re.search(r"\?[\s*_]*(\([^()]*\))?[\s*_]*\Z", markdown))


def replies_within(markdown: str) -> list[str]:
    """The paragraphs that answer the one above them: with "Because", or by ending the cell after a "Why"."""
    parts = paragraphs(markdown)
    return [
        below
        for above, below in pairwise(parts)
        if (ends_in_question(above) and _REPLY.match(below))
        or (asks_for_words(above) and below is parts[-1] and is_statement(below))
    ]
