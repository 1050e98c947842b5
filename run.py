"""Set up a virtual environment in .venv if need be, then run something in it.

python3 run.py                the dashboard
python3 run.py test [...]     the tests; further arguments go to pytest
python3 run.py test --quick   all but the simulation and browser tests
python3 run.py lint           ruff, mypy and import-linter
"""

import hashlib
import importlib.util
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(PROGRAMS / ("python.exe" if os.name == "nt" else "python"))
LEAST_PYTHON = (3, 11)
QUICK_TESTS = "-m not simulation and not browser"


def call(*command: str) -> None:
    if code := subprocess.call(command, cwd=ROOT):
        sys.exit(code)


def install(extra: str = "") -> None:
    """Install again only when pyproject.toml has changed."""
    stamp = ENVIRONMENT / f"installed-{extra or 'app'}"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print("Setting up .venv. This takes a minute or two, once.", flush=True)
    # Debian ships Python without ensurepip, so the environment is filled by this Python's own pip where there is one.
    outside = importlib.util.find_spec("pip") is not None
    if not Path(PYTHON).exists():
        venv.create(ENVIRONMENT, with_pip=not outside, symlinks=os.name != "nt")
    pip = [sys.executable, "-m", "pip", "--python", PYTHON] if outside else [PYTHON, "-m", "pip"]
    # It gets a pip too, since no other is in reach once it is activated.
    call(*pip, "install", "--quiet", "pip", "--editable", f".[{extra}]" if extra else ".")
    stamp.write_text(wanted)


def main(arguments: list[str]) -> None:
    if sys.version_info < LEAST_PYTHON:
        sys.exit(f"Kernelscope needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    if arguments[:1] == ["test"]:
        install("test")
        options = [QUICK_TESTS if word == "--quick" else word for word in arguments[1:]]
        # An idle worker takes a run of neighbouring tests, so a module's browser seldom starts twice.
        call(PYTHON, "-m", "pytest", "--numprocesses=2", "--dist=worksteal", *options)
    elif arguments[:1] == ["lint"]:
        install("lint")
        for tool, *options in (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]):
            call(str(PROGRAMS / tool), *options)
    else:
        install()
        call(PYTHON, "-m", "streamlit", "run", "app.py", *arguments)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
