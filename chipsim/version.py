"""The version of chipsim, and a finer mark of the code that this process runs."""

import functools
import hashlib
import time
from pathlib import Path

VERSION = "0.1.0"
_IMPORTED_AT = time.time()


@functools.cache
def code_digest() -> str:
    """Return a digest that two processes share only if they run the same code and data."""
    root, digest = Path(__file__).parent, hashlib.sha256()
    for path in sorted([*root.rglob("*.py"), *root.rglob("*.toml")], key=Path.as_posix):
        digest.update(f"{path.relative_to(root).as_posix()}\0{path.read_text('utf-8')}\0".encode())
        if _IMPORTED_AT < path.stat().st_mtime < time.time():  # the file is not what was imported
            digest.update(repr(_IMPORTED_AT).encode())
    return digest.hexdigest()
