"""Self-contained HTML pages. Only the report has a script, which is ours."""

import base64
import functools
import hashlib
import statistics
from importlib import resources
from urllib.parse import quote

import jinja2
from markupsafe import Markup

from checker.grade.result import points
from checker.notebooks.parsing import try_parse
from checker.reports.markup import code_lines, prose, with_code
from checker.values.show import plural


def environment(*packages: str) -> jinja2.Environment:
    """For the templates of this package, and of those that build on them."""
    templates = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(package) for package in (*packages, "checker.reports")]),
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
    script = resources.files("checker.reports").joinpath("templates/tables.js").read_text(encoding="utf-8")
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    templates.globals.update(table_script=Markup(script), table_script_hash=script_hash)
    return templates


def render(page: str, **content: object) -> str:
    return _templates().get_template(f"{page}.html").render(content)
