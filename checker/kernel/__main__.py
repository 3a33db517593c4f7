"""Entry of the process that becomes a kernel, or forks them. Its settings are a file in its folder."""

import contextlib
import importlib.util
import json
import os
import sys
import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from checker.kernel import SETTINGS_FILE, box, loading

if TYPE_CHECKING:
    from checker.kernel.kernel import ReportingKernel


def main() -> None:
    settings = json.loads(Path(SETTINGS_FILE).read_bytes())
    root = Path(settings["root"])
    # The grader talks to us on stdin and stdout, so the notebook gets neither.
    orders, replies = os.dup(0), os.dup(1)
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)

    kernel, extra_parts = _load(settings["imports"])
    if settings["fork"]:
        from checker.kernel.server import Server

        Server(kernel, extra_parts, root, settings["sandbox"], orders, replies).serve()

    def announce(connection: dict[str, Any]) -> None:
        os.dup2(nowhere, 2)
        announced = {"connection": connection, "pid": os.getpid(), "isolation": [], "extra_parts": extra_parts}
        os.write(replies, json.dumps(announced).encode() + b"\n")

    os.chdir(root / "box" / "work")
    threading.Thread(target=_die_with, args=(settings["grader"], root), daemon=True).start()
    kernel.serve(root / "box", False, announce)


def _load(modules: list[str]) -> tuple["ReportingKernel", list[str]]:
    """Makes the kernel, and imports the libraries that notebooks will want. Also returns their extra parts."""
    with loading.for_good():
        from checker.kernel.kernel import make_kernel

        kernel = make_kernel()
        for package in dict.fromkeys(module.partition(".")[0] for module in modules):
            if not (package in sys.modules or package in sys.stdlib_module_names or importlib.util.find_spec(package)):
                sys.exit(f"The course needs {package}, which is not installed here.")
        extra_parts = loading.load(modules)
    return kernel, extra_parts


def _die_with(parent: int, root: Path) -> None:
    """Without a server, nothing else would end the kernel if the grader were killed."""
    import psutil

    with contextlib.suppress(psutil.Error):
        grader = psutil.Process(parent)
        while grader.is_running() and grader.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            child.kill()
    os.chdir(root.parent)
    box.remove(root)
    os._exit(1)


if __name__ == "__main__":
    main()
