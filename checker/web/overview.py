"""The pages about the whole class: what needs the teacher now, what to teach again, similar work, and the term."""

import flask
from flask import request
from flask.typing import ResponseReturnValue

from checker.teacher.reteach import mistakes_of_method, topics
from checker.teacher.similar import code_of, similar_groups
from checker.teacher.term import term_table
from checker.teacher.todo import todo_list
from checker.web.page import IN_AN_ASSIGNMENT, NAMES_COOKIE, Page, folders, with_page

pages = flask.Blueprint("overview", __name__)


@pages.get("/")
def start() -> ResponseReturnValue:
    """For a term, what needs the teacher in any of its assignments."""
    if len(folders()) == 1:
        return flask.redirect(flask.url_for(".todo", folder=next(iter(folders()))))
    items, assignments = [], []
    for folder in folders().values():
        with folder.transaction():
            assignments.append(page := Page(folder))
            items += [(item, page) for item in todo_list(page.book, page.summary.students, page)]
    return flask.render_template(
        "term_todo.html", pages=assignments, items=sorted(items, key=lambda pair: -pair[0].held)
    )


@pages.get("/term")
def term() -> str:
    if len(folders()) == 1:
        flask.abort(404)
    assignments = []
    for folder in folders().values():
        with folder.transaction():
            page = Page(folder)
            assignments.append((page, page.summary))
    rows = term_table([summary.by_name for _, summary in assignments])
    return flask.render_template("term.html", pages=[page for page, _ in assignments], rows=rows)


@pages.post("/names/<any(hidden, shown):state>")
def names(state: str) -> ResponseReturnValue:
    """Hide or show the names, in every tab, and show the same page again."""
    here = request.referrer or ""
    reply = flask.redirect(here if here.startswith(request.url_root) else flask.url_for(".start"), 303)
    path = flask.current_app.config["SESSION_COOKIE_PATH"] or "/"
    reply.set_cookie(NAMES_COOKIE, state, path=path, secure=request.is_secure, samesite="Strict")
    return reply


@pages.get("/lagging")
def lagging() -> str:
    """How many students have yet to be scored again. A page that lacks their latest marks asks until none has."""
    count = 0
    for folder in folders().values():
        with folder.transaction():
            count += len(folder.outdated())
    return str(count)


@pages.get(f"{IN_AN_ASSIGNMENT}/")
@with_page
def todo(page: Page) -> str:
    return page.render("todo", items=todo_list(page.book, page.summary.students, page))


@pages.get(f"{IN_AN_ASSIGNMENT}/reteach")
@with_page
def reteach(page: Page) -> str:
    return page.render("reteach", topics=topics(page.book, page.summary, page), method=mistakes_of_method(page.summary))


@pages.get(f"{IN_AN_ASSIGNMENT}/similar")
@with_page
def similar(page: Page) -> str:
    """One group with its code, and a list of them all."""
    students = page.summary.students
    groups = similar_groups(page.book, students)
    number = min(max(request.args.get("group", 1, type=int), 1), len(groups))
    code = code_of(page.book, groups[number - 1], students, page) if groups else []
    return page.render("similar_work", groups=groups, number=number, code=code)
