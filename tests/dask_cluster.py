"""A real Dask scheduler and workers, on loopback."""

import json
import os
import subprocess
import sys

from helpers import (
    wait_for,
)

DASK = [sys.executable, "-m", "dask"]


class Cluster:
    def __init__(self, start, folder):
        self.start, self.folder = start, folder
        about = folder / "scheduler.json"
        command = [*DASK, "scheduler", "--host", "127.0.0.1", "--port", "0", "--scheduler-file", about]
        self.scheduler = start(
            [*command, "--no-dashboard", "--dashboard-address", "127.0.0.1:0"], stderr=subprocess.DEVNULL
        )
        wait_for(lambda: about.exists() and about.read_text().endswith("}"))
        self.address = json.loads(about.read_text())["address"]

    def add_worker(self, **environment):
        log = self.folder / f"worker {len(list(self.folder.glob('worker *')))}"
        command = [
            *DASK,
            "worker",
            self.address,
            "--host",
            "127.0.0.1",
            "--nthreads",
            "1",
            "--no-nanny",
            "--no-dashboard",
        ]
        with log.open("w") as stream:
            worker = self.start(
                [*command, "--local-directory", self.folder / "dask"],
                env=os.environ | environment,
                cwd=self.folder,
                stderr=stream,
            )
        wait_for(lambda: "Registered to" in log.read_text())
        return worker
