"""The environment variables of a kernel."""

import os
import site
import sys
from pathlib import Path
from typing import Any

from checker import guest

KEPT_IN_SANDBOX = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "TZ", "PYTHONHOME")
_DROPPED = ("GITHUB_", "ACTIONS_", "JPY_", "PYTEST_", "VIRTUAL_ENV", "DISPLAY", "WAYLAND_DISPLAY", "PYTHONWARNINGS")
_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def python_path() -> list[str]:
    """As absolute paths, since a kernel starts in another folder."""
    return [str(Path(entry).resolve()) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]


def environment(root: Path, sandbox: dict[str, Any] | None) -> dict[str, str]:
    temporary = str(root / "box" / "tmp")
    programs = str(Path(sys.executable).parent)
    libraries = python_path()
    if sandbox:
        variables = {name: os.environ[name] for name in KEPT_IN_SANDBOX if name in os.environ}
        variables |= {
            "HOME": str(root / "box" / "home"),
            "PATH": f"{programs}:/usr/local/bin:/usr/bin:/bin",
            "PYTHONUSERBASE": site.getuserbase(),
            "LANG": "C.UTF-8",
            "CHECK_LANDLOCK": str(sandbox["abi"] or ""),  # for site/sitecustomize.py
        }
        libraries.insert(0, str(Path(guest.__file__).with_name("site")))
    else:
        variables = {name: value for name, value in os.environ.items() if not name.startswith(_DROPPED)}
        variables["PATH"] = os.pathsep.join([programs, os.environ.get("PATH", os.defpath)])
    return (
        variables
        | dict.fromkeys(_THREAD_COUNTS, "1")  # equal sums everywhere, and no threads before a fork
        | dict.fromkeys(("TMPDIR", "TEMP", "TMP", "JOBLIB_TEMP_FOLDER"), temporary)
        | {
            guest.HEADLESS: "1",
            "IPYTHONDIR": str(root / "box" / "home" / ".ipython"),
            "LOKY_MAX_CPU_COUNT": "2",
            # Where glibc's own tuning ends. Below it, each of NumPy's temporary arrays is fresh memory, which is slow.
            "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
            "MALLOC_TRIM_THRESHOLD_": str(64 * 2**20),
            "MPLBACKEND": "module://matplotlib_inline.backend_inline",
            "PIP_DRY_RUN": "1",  # for an install that is hidden from the shell, such as in a script
            "PIP_NO_INDEX": "1",
            "PYTHONBREAKPOINT": "0",
            "PYTHONHASHSEED": "0",
            "PYTHONPATH": os.pathsep.join(libraries),
            "PYTHONUTF8": "1",
        }
    )
