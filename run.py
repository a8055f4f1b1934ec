"""Runs a command in the project's own environment, which it sets up when needed.

python3 run.py overtone demo
python3 run.py pytest
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = Path(os.environ.get("OVERTONE_VENV", ROOT / ".venv"))
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def set_up() -> None:
    """Installs the project and its tools, unless that was done for these very requirements."""
    requirements = (ROOT / "pyproject.toml").read_bytes() + (ROOT / "constraints.txt").read_bytes()
    wanted, stamp = hashlib.sha256(requirements).hexdigest(), ENVIRONMENT / "installed"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing into {ENVIRONMENT}. This happens once.", file=sys.stderr)
    venv.create(ENVIRONMENT, with_pip=True)
    install = [
        "install",
        "--quiet",
        "--constraint",
        "constraints.txt",
        "--editable",
        ".[test,lint,docs]",
    ]
    if subprocess.call([PROGRAMS / "python", "-m", "pip", *install], cwd=ROOT):
        sys.exit("The installation failed. See pip's message above.")
    stamp.write_text(wanted)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Overtone needs Python 3.11 or later.")
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    set_up()
    try:
        sys.exit(subprocess.call([PROGRAMS / sys.argv[1], *sys.argv[2:]]))
    except KeyboardInterrupt:
        sys.exit(130)
