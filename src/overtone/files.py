"""Writing a file so that a failure leaves the earlier one as it was."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from overtone.errors import OvertoneError

PathLike = str | os.PathLike[str]
CHOOSE_ANOTHER = "Choose another name for the output."


def unwritten(path: PathLike, error: OSError) -> str:
    return f"{path} could not be written: {error.strerror or error}."


def file_stem(name: str) -> str:
    """A user's text, as a file name that stays in its folder."""
    return re.sub(r"[^\w-]+", "_", name)


def model_file_name(targets: Iterable[str]) -> str:
    return f"{file_stem('-'.join(targets))[:60]}.overtone"


def check_output(path: PathLike, inputs: Iterable[PathLike] = (), overwrite: bool = True) -> None:
    """Refuse, before any long work, an output that cannot or must not be written."""
    path = Path(path)
    if not path.parent.is_dir():
        raise OvertoneError(f"{path}: the folder {path.parent} does not exist. Create it first.")
    if path.is_dir():
        raise OvertoneError(f"{path} is a folder. Give the name of a file to write.")
    if not path.exists():
        return
    if any(Path(source).exists() and path.samefile(source) for source in inputs):
        raise OvertoneError(f"{path} is one of the inputs. {CHOOSE_ANOTHER}")
    if not overwrite:
        raise OvertoneError(
            f"{path} exists. Choose another name, or replace it with `--overwrite`."
        )


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yields a draft to write, which takes the place of `path` only once it is whole."""
    check_output(path)
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)  # a device or a pipe, which must not be swapped for a file
        return
    final = Path(path).resolve()
    draft = final.with_name(f".{os.urandom(6).hex()}.draft{final.suffix}")
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if final.exists():
            shutil.copymode(final, draft)
        draft.replace(final)
    except OSError as error:
        raise OvertoneError(unwritten(path, error)) from error
    finally:
        draft.unlink(missing_ok=True)
