"""The one way that output files are written: checked before a run, and replaced only when whole."""

import itertools
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from chipsim.errors import ChipsimError, SpecError


def check_output(path: str | os.PathLike[str], inputs: Iterable[str | Path] = ()) -> None:
    """Refuse a path that could not be written, or whose writing would destroy one of `inputs`."""
    try:
        obstacle = _obstacle(os.fspath(path), map(Path, inputs))
    except OSError as error:
        obstacle = f"{error.strerror}; choose another place"
    if obstacle:
        raise SpecError(f"cannot write {os.fspath(path) or repr(path)}: {obstacle}")


def check_apart(outputs: Mapping[str, str | os.PathLike[str] | None]) -> None:
    """Refuse two outputs, keyed by what each is, that would be written to one file."""
    paths = {what: path for what, path in outputs.items() if path is not None}
    for (one, path), (other, other_path) in itertools.combinations(paths.items(), 2):
        if os.path.realpath(path) == os.path.realpath(other_path):
            raise SpecError(
                f"the {one} and the {other} are both {os.fspath(path)}; give each its own name"
            )


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SpecError(
            f"cannot make the folder {path}: {error.strerror}; choose another"
        ) from None


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a path to write to, with the same suffix, which becomes `path` if the block succeeds.

    A link is followed and stays a link. A device or a pipe is given as it is, to write directly.
    """
    path = Path(path)
    try:
        if _is_special(path):
            yield path
            return
        target = _behind_links(path)
        draft = target.with_name(f".chipsim-{secrets.token_hex(8)}{path.suffix}")
        try:
            draft.touch()  # not tempfile: its files are private to their owner, whatever the umask
            if target.exists():
                shutil.copymode(target, draft)
            yield draft
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        cause = error.strerror or error
        raise ChipsimError(f"cannot write {path}: {cause}; fix that or write elsewhere") from error


def _obstacle(name: str, inputs: Iterable[Path]) -> str | None:
    path = Path(name)
    if path.is_dir() or not os.path.basename(name):  # noqa: PTH119, as Path drops a final slash
        return "it is a folder; name a file inside it"
    if path.exists() and not os.access(path, os.W_OK):
        return "it is read-only; make it writable or choose another name"
    if _is_special(path):
        return None
    target = _behind_links(path)
    if target.is_symlink():
        return "its links form a loop; choose another name"
    if not target.parent.is_dir():
        return f"there is no folder {target.parent}; create it first"
    for source in inputs:
        if target.exists() and source.exists() and target.samefile(source):
            return f"it is the same file as the input {source}; choose another name"
    # Permission bits do not tell of read-only mounts, access lists or full disks; trying does.
    with tempfile.TemporaryFile(dir=target.parent) as trial:
        trial.write(b"\0")
    return None


def _is_special(path: Path) -> bool:
    return path.exists() and not path.is_file()


def _behind_links(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises RuntimeError on a loop before 3.13
