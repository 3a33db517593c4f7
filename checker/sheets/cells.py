"""Numbers and text in the cells of a spreadsheet."""

import re


def number(cell: str) -> float | None:
    """The number in a cell, written with a decimal point or a decimal comma. None if it holds something else."""
    return float(cell.replace(",", ".")) if re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)", cell) else None


def escape_formula(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula: `=1+1` becomes `'=1+1`."""
    looks_like_formula = cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r"))
    return f"'{cell}" if looks_like_formula or cell.lstrip().startswith("'") else cell


def unescape_formula(cell: str) -> str:
    """Take off the apostrophe that `escape_formula` added."""
    return cell[1:] if escape_formula(cell[1:]) == cell else cell
