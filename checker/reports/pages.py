"""Self-contained HTML pages, with no script in them."""

import functools
import statistics
from urllib.parse import quote

import jinja2

from checker.feedback.result import points
from checker.values.show import plural


@functools.cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("checker.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(points=points, plural=plural, median=statistics.median, quote=quote)
    return environment


def render(page: str, **content: object) -> str:
    return _templates().get_template(f"{page}.html").render(content)
