"""Writing a file so that a failure leaves the earlier one as it was."""

import os
import platform
import re
import shutil
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path

from overtone import windows
from overtone.errors import OvertoneError

PathLike = str | os.PathLike[str]
CHOOSE_ANOTHER = "Choose another name for the output."

# A draft's name says who writes it. Those of the first release have only the random part.
_DRAFT = re.compile(r"\.(?:(?P<host>[0-9a-f]{6})-(?P<pid>\d{1,9})-|[0-9a-f]{6})[0-9a-f]{6}\.draft")
_HOST = f"{zlib.crc32(platform.node().encode()):08x}"[:6]
_SECONDS_UNTIL_ABANDONED = 24 * 3600
_MANY_FILES = 1000
_crowded: set[Path] = set()  # folders that would take too long to search at every write
_PAUSES = (0.05, 0.1, 0.2, 0.4, 0.8)  # in seconds, for a virus scanner to let go of a file


def unwritten(path: PathLike, error: OSError) -> str:
    return f"{path} could not be written: {error.strerror or error}.{windows.advice_on(error)}"


def file_stem(name: str) -> str:
    """A user's text, as a file name that stays in its folder."""
    stem = re.sub(r"[^\w-]+", "_", name)[:60]
    return f"{stem}_" if windows.is_reserved(stem) else stem


def model_file_name(targets: Iterable[str]) -> str:
    return f"{file_stem('-'.join(targets))}.overtone"


def free_name(path: PathLike) -> Path:
    """The path, with a number if that is needed to keep what is there."""
    first = Path(path)
    numbered = (first.with_stem(f"{first.stem}-{number}") for number in count(2))
    return next(one for one in chain([first], numbered) if not holds_anything(one))


def holds_anything(path: PathLike) -> bool:
    """Whether replacing it would lose something."""
    return Path(path).is_file() and Path(path).stat().st_size > 0


def check_output(path: PathLike, inputs: Iterable[PathLike] = (), overwrite: bool = True) -> None:
    """Refuse, before any long work, an output that cannot or must not be written."""
    path = Path(path)
    if not path.parent.is_dir():
        raise OvertoneError(f"{path}: the folder {path.parent} does not exist. Create it first.")
    if path.is_dir():
        raise OvertoneError(f"{path} is a folder. Give the name of a file to write.")
    if windows.is_reserved(path.name):
        raise OvertoneError(f"Windows allows no file to be named {path.name}. {CHOOSE_ANOTHER}")
    if not path.exists():
        return
    if any(Path(source).exists() and path.samefile(source) for source in inputs):
        raise OvertoneError(f"{path} is one of the inputs. {CHOOSE_ANOTHER}")
    if not overwrite and holds_anything(path):
        raise already_there(path)


def already_there(path: PathLike, detail: str = "") -> OvertoneError:
    return OvertoneError(
        f"{path} exists{detail}. Choose another name, or replace it with `--overwrite`."
    )


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yields a draft to write, which takes the place of `path` only once it is whole."""
    check_output(path)
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)  # a device or a pipe, which must not be swapped for a file
        return
    final = Path(path).resolve()
    _clear_drafts(final.parent)
    draft = final.with_name(f".{_HOST}-{os.getpid()}-{os.urandom(3).hex()}.draft{final.suffix}")
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if final.exists() and not windows.ACTIVE:  # where a read-only draft could not be removed
            shutil.copymode(final, draft)
        _move(draft, final)
    except OSError as error:
        raise OvertoneError(unwritten(path, error)) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _move(draft: Path, final: Path) -> None:
    for pause in _PAUSES:
        try:
            draft.replace(final)
            return
        except OSError as error:
            if not windows.is_in_use(error):
                raise
        time.sleep(pause)
    draft.replace(final)


def _clear_drafts(folder: Path) -> None:
    """Removes those whose writers were killed."""
    names: list[str] = []
    if folder not in _crowded:
        with suppress(OSError):
            names = os.listdir(folder)  # noqa: PTH208
    if len(names) > _MANY_FILES:
        _crowded.add(folder)
    for draft in filter(None, map(_DRAFT.match, names)):
        with suppress(OSError):
            if _is_abandoned(path := folder / draft.string, draft["host"], draft["pid"]):
                path.unlink()


def _is_abandoned(draft: Path, host: str | None, pid: str) -> bool:
    """Of a writer on another computer, only the draft's age can tell."""
    from psutil import pid_exists

    if host == _HOST and not pid_exists(int(pid)):
        return True
    return time.time() - draft.stat().st_mtime > _SECONDS_UNTIL_ABANDONED
