"""Reads a date and a time as a teacher types them."""

import re
from datetime import datetime, time

_YEAR_FIRST = re.compile(r"\d{4}")
_WITH_DOTS = re.compile(r"\d\d?\.\s?\d\d?\.")  # those who write dots put the day first
_END_OF_DAY = time(23, 59, 59)


def read_moment(text: str) -> datetime:
    """Reads a text such as "1 March 2026 9:00", or raises a ValueError. A date alone means the end of that day."""
    from dateutil import parser

    text = text.strip()
    orders = [False] if _YEAR_FIRST.match(text) else [True] if _WITH_DOTS.match(text) else [True, False]
    defaults = (datetime(2001, 1, 1), datetime(2002, 2, 2))  # they differ in whatever the text leaves out
    try:
        readings = {parser.parse(text, default=default, dayfirst=order) for order in orders for default in defaults}
    except (ValueError, OverflowError):
        readings = set()
    if len(readings) != 1:
        reason = "could be more than one date" if readings else "is not a date"
        raise ValueError(f"{text[:40]!r} {reason}. Write it like 2026-03-01 23:59")
    moment = readings.pop()
    if moment.tzinfo:
        raise ValueError(f"{text[:40]!r} has a time zone. Give the time by the LMS's own clock, without one")
    has_time = re.search(r"\d:\d|\d\s*[ap]\.?m", text, re.IGNORECASE)
    return moment if has_time else datetime.combine(moment.date(), _END_OF_DAY)
