"""Runs every benchmark, or those named."""

import argparse
import subprocess
import sys
from importlib import import_module
from pathlib import Path

SECTIONS = (
    "paths",
    "chains",
    "local",
    "cocoa",
    "auto",
    "upkeep",
    "scale",
    "cluster",
    "reading",
    "terahertz",
    "reports",
    "serve",
    "products",
    "store",
    "growth",
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", help=", ".join(SECTIONS))
    parser.add_argument(
        "--peers", metavar="PYTHON", help="of the environment with nirs4all and thzpy"
    )
    parser.add_argument("--released", type=Path, metavar="SRC", help="src of commit 9b6aa0c")
    asked = parser.parse_args()
    for name in asked.sections or SECTIONS:
        print(f"\n== {name}", flush=True)
        if name == "paths":
            import_module(f"benchmarks.{name}").main(asked.peers)
        elif name == "scale":
            import_module(f"benchmarks.{name}").main(asked.released)
        elif name in ("chains", "local"):
            import_module(f"benchmarks.{name}").main()
        elif name == "terahertz" and not asked.peers:
            print("It needs --peers.")
        else:  # these have options of their own
            words = [asked.peers] if name == "terahertz" else []
            if name in ("auto", "upkeep") and asked.released:
                words += ["--released", asked.released]
            subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *words], check=True)
