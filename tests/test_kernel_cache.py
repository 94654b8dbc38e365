"""The kernel cache, tried on a kernel that compiles in a moment."""

import ast
import os
import tempfile
from pathlib import Path

import numpy as np
import platformdirs
import pytest
from numba.core import config
from support import room_for

import chipsim
from chipsim.kernels import cache
from chipsim.kernels.compiler import kernel

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


def half(value):
    return value // 2


def compiles(value=7):
    """Call the kernel as a new process would. Return whether it had to be compiled."""
    fresh = kernel(half)
    assert repr(fresh(value)) == repr(half(value))
    return bool(fresh.stats.cache_misses)


@pytest.fixture(autouse=True)
def usual(tmp_path, monkeypatch):
    """The cache folder, which is not there yet."""
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path / "usual"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    cache._say_once.cache_clear()
    return tmp_path / "usual"


def kept(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def test_each_signature_is_compiled_once_and_the_first_is_announced(caplog):
    assert [compiles(value) for value in (7, 7.5, 7, 7.5)] == [True, True, False, False]
    (notice,) = caplog.messages
    assert notice.startswith("compiling kernels")


def test_two_processes_that_each_began_with_an_empty_cache_write_different_files(usual):
    compiles(7)
    (whole_numbers,) = kept(usual)
    aside = whole_numbers.rename(usual.parent / "aside")
    compiles(7.5)
    assert not whole_numbers.exists()
    aside.rename(whole_numbers)
    assert not compiles(7)
    assert not compiles(7.5)


def test_records_that_differ_only_in_the_order_of_their_fields_do_not_share_code():
    def first_x(records):
        return records[0].x

    for names, x in (("xy", 1), ("yx", 2)):
        assert kernel(first_x)(np.array([(1, 2)], [(name, int) for name in names])) == x


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-9], lambda data: data[:900] + bytes(64) + data[964:]],
    ids=["empty", "cut short", "overwritten"],
)
def test_a_damaged_file_is_made_again(usual, damage):
    compiles()
    (path,) = kept(usual)
    path.write_bytes(damage(path.read_bytes()))
    assert [compiles(), compiles()] == [True, False]


@posix_only
def test_a_cache_folder_that_cannot_be_made_gives_way_to_a_temporary_one(usual):
    usual.touch()
    assert [compiles(), compiles()] == [True, False]


@posix_only
def test_a_user_without_a_home_still_has_a_cache(monkeypatch, folder):
    monkeypatch.setattr(config, "CACHE_DIR", "")
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda _: Path("~no-such-user"))
    assert [compiles(), compiles()] == [True, False]
    assert [path.name for path in folder.iterdir()] == [f"chipsim-kernels-{os.getuid()}"]


@posix_only
def test_a_temporary_folder_that_others_can_write_is_not_used(usual, tmp_path):
    usual.touch()
    compiles()
    (tmp_path / f"chipsim-kernels-{os.getuid()}").chmod(0o777)
    assert [compiles(), compiles()] == [True, True]


@posix_only
def test_with_no_room_anywhere_a_kernel_still_runs_and_the_user_is_told(tmp_path, caplog):
    with room_for(1000):
        assert compiles()
    assert "set NUMBA_CACHE_DIR" in caplog.messages[-1]
    assert kept(tmp_path) == []


def test_the_versions_longest_unused_are_removed(usual):
    compiles()
    (path,) = kept(usual)
    current, others = path.parent, [path.parent.with_name(f"v{n}") for n in range(1, 21)]
    for seconds, version in enumerate([current, *others]):
        version.mkdir(exist_ok=True)
        os.utime(version, (seconds, seconds))
    compiles()
    assert current.stat().st_mtime > others[-1].stat().st_mtime
    compiles(7.5)
    assert set(current.parent.iterdir()) == {current, *others[-15:]}


def test_the_key_covers_every_module_that_kernels_take_anything_from():
    root, imported = Path(chipsim.__file__).parents[1], set()
    for path in root.glob("chipsim/kernels/*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and path.name != "cache.py":
                imported |= {node.module, *(f"{node.module}.{name.name}" for name in node.names)}
    files = {root / f"{name.replace('.', '/')}.py" for name in imported}
    assert set(filter(Path.exists, files)) - set(cache.SOURCES) == set()
    assert root / "chipsim/kernels/compiler.py" in files
