"""Entry of the process that becomes a kernel, or forks them. Its settings are a file in its folder."""

import contextlib
import gc
import importlib.util
import json
import os
import sys
import threading
import time
from pathlib import Path
from typing import Any

from checker.kernel import SETTINGS_FILE, box


def main() -> None:
    settings = json.loads(Path(SETTINGS_FILE).read_bytes())
    root = Path(settings["root"])
    # The grader talks to us on stdin and stdout, so the notebook gets neither.
    orders, replies = os.dup(0), os.dup(1)
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)

    gc.disable()  # until `load_libraries` has ended: imports make many objects and no garbage
    from checker.kernel.kernel import load_libraries, make_kernel

    kernel = make_kernel()
    for package in dict.fromkeys(module.partition(".")[0] for module in settings["imports"]):
        if not (package in sys.modules or package in sys.stdlib_module_names or importlib.util.find_spec(package)):
            sys.exit(f"The course needs {package}, which is not installed here.")
    extra_parts = load_libraries([*settings["imports"], *settings["further_imports"]])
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


def _die_with(parent: int, root: Path) -> None:
    """Ends this kernel and its processes once the grader is gone. Without a server, nothing else would."""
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
