"""Compiled kernels on disk, in place of numba's own cache.

numba's sees a change only in a kernel's own file, and raises on a damaged file or a full disk. It
also numbers its files through an index that it rewrites without a lock, so two processes can leave
one signature's code under another's name. Here each file is named after all that its code depends
on, and there is no index.
"""

import functools
import hashlib
import logging
import multiprocessing
import os
import pickle
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core import caching, compiler, config, serialize
from numba.core.runtime import rtsys

from chipsim import units
from chipsim.errors import ChipsimError
from chipsim.files import replacing

KEPT_VERSIONS = 16
SOURCES = [*sorted(Path(__file__).parent.glob("*.py")), Path(units.__file__)]  # constants too


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


_VERSION = _digest(
    [path.read_bytes() for path in SOURCES],
    [sys.version, llvmlite.__version__, numba.__version__, np.__version__],
    [config.BOUNDSCHECK, config.OPT],
)


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """One kernel's files. numba's dispatcher asks before it compiles, and tells afterwards."""

    def __init__(self, name: str) -> None:
        self._name = name

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Not `context.refresh()`, as in numba: it imports the whole compiler, in half a second.
        rtsys.initialize(context)
        name = self._file_name(signature, context.codegen())
        for folder in _folders():
            with suppress(OSError, zlib.error):  # zlib's checksum finds a damaged file
                parts = pickle.loads(zlib.decompress((folder / name).read_bytes()))
                with suppress(OSError):
                    os.utime(folder)  # the versions last used are the ones kept
                return compiler.CompileResult._rebuild(context, *parts)
        _say_once("compiling kernels, which takes some seconds; later runs reuse them")
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        packed = zlib.compress(serialize.dumps(compiled._reduce()))
        for folder in _folders(make_spare=True):
            with suppress(OSError, ChipsimError):
                folder.mkdir(parents=True, exist_ok=True)
                with replacing(folder / self._file_name(signature, compiled.codegen)) as draft:
                    draft.write_bytes(packed)
                _remove_old_versions(folder.parent)
                return
        _say_once(
            "cannot keep the compiled kernels, so the next run will compile them again; "
            "set NUMBA_CACHE_DIR to a folder that is writable and has room"
        )

    def _file_name(self, signature: Any, codegen: Any) -> str:
        return f"{self._name}-{_digest(*map(str, signature), codegen.magic_tuple())}"


def _folders(make_spare: bool = False) -> Iterator[Path]:
    """Yield the usual folder, and then one for a user whose home is missing, read-only or full."""
    if config.CACHE_DIR:
        yield Path(config.CACHE_DIR, "chipsim", "kernels", _VERSION)
    else:
        with suppress(RuntimeError):  # this user has no home; an older platformdirs leaves the ~
            yield platformdirs.user_cache_path("chipsim").expanduser() / "kernels" / _VERSION
    if sys.platform != "win32":
        with suppress(OSError):
            spare = Path(tempfile.gettempdir(), f"chipsim-kernels-{os.getuid()}")
            if make_spare:
                spare.mkdir(0o700, exist_ok=True)
            status = spare.lstat()
            if status.st_uid == os.getuid() and not status.st_mode & 0o077:  # its files get run
                yield spare / _VERSION


def _remove_old_versions(root: Path) -> None:
    with suppress(OSError):  # another process may be doing the same
        for folder in sorted(root.iterdir(), key=os.path.getmtime)[:-KEPT_VERSIONS]:
            shutil.rmtree(folder)


@functools.cache
def _say_once(message: str) -> None:
    """A warning reaches standard error unless the program has set logging up otherwise."""
    if multiprocessing.parent_process() is None:  # or each of a sweep's workers would repeat it
        logging.getLogger("chipsim").warning(message)
