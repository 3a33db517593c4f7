"""A server on loopback that speaks protocol.py and runs nothing, with a release that names it."""

import io
import json
import threading
import zipfile

from helpers import RIGHT, notebook, write
from werkzeug import Request, Response
from werkzeug.serving import make_server

from checker.catalogue.course import open_course
from checker.student.client import connect

TOKEN = "WyJhbm4iLDFd.Zm9v-YmFy_0"
CATALOGUE = """
title: Rain
server: {url: "URL", assignment: week 1}
exercises:
  - {id: 1, notebook: lab.ipynb, answers: [total]}
  - {id: 2, notebook: lab.ipynb, answers: [share]}
  - {id: 3, notebook: lab.ipynb, answers: [{name: your reasons, cell: text, review: Read.}]}
  - {id: 4, notebook: exam.ipynb, hidden: true, answers: ["None"]}
"""
RECEIPT = {"code": "ab-12", "student": "ann", "assignment": "Rain", "attempt": 1, "time": "2026-03-01T12:00:00+01:00"}


class StandIn:
    """Each exercise is wrong in the cell that sets `total`. `replies` stand in for the next ones; None is the usual one."""

    def __init__(self, release):
        self._server = make_server("127.0.0.1", 0, self._respond)
        self.url = f"http://127.0.0.1:{self._server.port}"
        self.link, self.release = f"{self.url}/link/{TOKEN}", release
        self.requests, self.uploads, self.replies = [], [], []
        write(release / "exercises.yaml", CATALOGUE.replace("URL", self.url))
        write(release / "data" / "numbers.txt", "10\n15\n7\n")
        self.lab = notebook(release / "exercises" / "lab.ipynb", *RIGHT)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.005], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    @property
    def course(self):
        return open_course(self.release)

    def client(self):
        return connect(self.course.catalogue.server, self.link)

    def cells_sent(self):
        return ["".join(cell["source"]) for cell in json.loads(self.uploads[-1]["lab.ipynb"])["cells"]]

    @Request.application
    def _respond(self, request):
        self.requests.append((request.path, request.headers.get("Authorization")))
        files = {file.filename: file.read() for file in request.files.getlist("files")}
        if self.replies and (reply := self.replies.pop(0)):
            return reply
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return Response("Your link is not known here.", 401)
        if request.path.endswith("/api/me"):
            return as_json({"student": "ann", "name": "Ann Lee"})
        if not files:
            return as_json(self._reply | {"state": "done", "result": self._result, "added_later": 1})
        if "work.zip" in files:
            with zipfile.ZipFile(io.BytesIO(files["work.zip"])) as archive:
                files = {name: archive.read(name) for name in archive.namelist()}
        self.uploads.append(files)
        receipt = RECEIPT | {"is_late": False, "files": []} if request.path.endswith("hand-ins") else None
        self._reply = {"id": "ab-12", "receipt": receipt, "state": "waiting"}
        self._result = _result(request.form.getlist("exercise") or ["1", "2", "3"], files)
        return as_json(self._reply)


def _result(ids, files):
    cells = json.loads(files.get("lab.ipynb", '{"cells": []}'))["cells"]
    last = max((n for n, cell in enumerate(cells, 1) if "total =" in cell["source"]), default=0)
    wrong = {"status": "wrong", "score": 0, "max_score": 1}
    message = f"Not yet: look at `'cell {last}'` in cell {last}, line 1."
    exercises = [
        {"id": id, "title": None, "notebook": "lab.ipynb", **wrong}
        | {"answers": [{"name": "your reasons" if id == "3" else "x", "diagnosis": None, "message": message, **wrong}]}
        for id in ids
    ]
    return {"score": 0, "max_score": len(ids), "exercises": exercises}


def as_json(document):
    return Response(json.dumps(document), mimetype="application/json")
