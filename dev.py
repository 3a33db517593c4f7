"""Runs a command in this checkout's own environment, which it sets up first: `python dev.py pytest`."""

import os
import subprocess
import sys
import venv
from pathlib import Path

root = Path(__file__).resolve().parent
home = root / ".venv"
programs = home / ("Scripts" if os.name == "nt" else "bin")
installed, project = home / "installed.toml", (root / "pyproject.toml").read_bytes()

if len(sys.argv) < 2:
    sys.exit("Usage, with Python 3.11 or later: python dev.py COMMAND [ARGUMENT]...")
if not installed.exists() or installed.read_bytes() != project:
    print(f"Setting up {home}. This happens once.", file=sys.stderr)
    venv.create(home, with_pip=True, symlinks=os.name != "nt")
    python = str(programs / "python")
    subprocess.run([python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "uv"], check=True)
    install = ["pip", "install", "--quiet", "--compile-bytecode", "--python", python, "--editable", ".[dev]"]
    subprocess.run([python, "-m", "uv", *install], cwd=root, check=True)
    installed.write_bytes(project)

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every test process would compile the package again
os.environ["PATH"] = os.pathsep.join([str(programs), os.environ.get("PATH", "")])
if os.name != "nt":
    os.execvp(sys.argv[1], sys.argv[1:])
sys.exit(subprocess.call(sys.argv[1:]))
