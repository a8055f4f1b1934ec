"""The app as the real command, for tests in a browser."""

import re
import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def running_app(folder, port=0, options=()):
    """Yields the address. The end is a kill, as when the computer is switched off."""
    command = [sys.executable, "-m", "overtone", "app", "--no-browser", "--port", str(port)]
    with subprocess.Popen(
        [*command, *options], cwd=folder, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            yield re.search(r"http://\S+", process.stderr.readline())[0]
        finally:
            process.kill()


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).last.press("Enter")
