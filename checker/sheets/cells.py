"""Numbers and text in the cells of a spreadsheet."""

import re

# Tabs and line breaks are fine in a cell. \x80 to \x9f stay, as they may be letters of a wrongly guessed encoding.
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


def number(cell: str) -> float | None:
    """The number in a cell, written with a decimal point or a decimal comma. None if it holds something else."""
    return float(cell.replace(",", ".")) if re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]\d\d?)?", cell) else None


def without_controls(cell: str) -> str:
    """Spell out characters such as ESC and NUL, which a terminal would obey and which break programs that read CSV."""
    return _CONTROLS.sub(lambda found: ascii(found[0]).strip("'"), cell)


def escape_formula(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula: `=1+1` becomes `'=1+1`."""
    if cell == "-" or (cell.startswith("-") and number(cell) is not None):
        return cell  # Moodle's "no grade", or a negative number
    looks_like_formula = cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r"))
    return f"'{cell}" if looks_like_formula or cell.lstrip().startswith("'") else cell


def unescape_formula(cell: str) -> str:
    """Take off the apostrophe that `escape_formula` added."""
    return cell[1:] if re.match(r"'(\s*[=+\-@']|[\t\r])", cell) else cell
