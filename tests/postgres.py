"""A PostgreSQL server of the tests' own, on a loopback port. `pytest_plugins = ["postgres"]` gives its fixtures."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

PASSWORD = "s3cret-word"


def programs():
    """The folder with PostgreSQL's programs. Debian keeps it off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return Path(found).resolve().parent if found and os.name == "posix" else None


class Server:
    def __init__(self, folder):
        self.folder = folder
        # PostgreSQL refuses to run as root.
        self.as_owner = {"cwd": folder, "user": "nobody" if os.geteuid() == 0 else None}
        if self.as_owner["user"]:
            shutil.chown(folder, "nobody")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"postgresql://teacher:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        (folder / "password").write_text(PASSWORD)
        (folder / "password").chmod(0o644)
        access = ["--username=teacher", "--pwfile=password", "--auth=scram-sha-256"]
        # As on most servers, text sorts as in a dictionary.
        language = ["--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en"]
        command = [programs() / "initdb", "--no-sync", *access, *language, "data"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, timeout=120, **self.as_owner)

    def start(self):
        settings = [
            "--listen_addresses=127.0.0.1",
            "--unix_socket_directories=",
            "--fsync=off",
            "--timezone=Asia/Tokyo",
        ]
        command = [programs() / "postgres", "-D", "data", f"--port={self.port}", *settings]
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, **self.as_owner)
        deadline = time.monotonic() + 60
        while subprocess.run([programs() / "pg_isready", "--quiet", "--dbname", self.url]).returncode:
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.process.kill()
                pytest.fail((self.folder / "log").read_text())
            time.sleep(0.05)

    def stop(self):
        self.process.send_signal(signal.SIGINT)  # it then does not wait for its clients
        self.process.wait(60)


@pytest.fixture(scope="session")
def postgres_server():
    if not programs():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed.")
    with tempfile.TemporaryDirectory() as folder:  # another user cannot enter pytest's own
        server = Server(Path(folder))
        server.start()
        yield server
        server.stop()


@pytest.fixture
def postgres(postgres_server):
    """The URL of a database."""
    return postgres_server.url
