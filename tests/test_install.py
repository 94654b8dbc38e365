"""chipsim as its users have it: from a wheel, read-only, away from this folder, with no extras."""

import importlib
import json
import os
import shlex
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest

from chipsim.errors import ChipsimError

ROOT = Path(__file__).parents[1]
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
ON_CHIPS = [
    "train xor --rule noise-gain --patterns 200 --trace xor.vcd",
    "train replication:8 --layers 8-40-8 --board cascade --rule boltzmann --patterns 30",
]
ON_OTHERS = [
    "train xor --board xor-boards --patterns 100",
    "train xor --board software --rule boltzmann --patterns 100",
    "train xor --board software --rule backprop --patterns 100",
]
WITHOUT_EXTRAS = """
import contextlib, sys
sys.modules.update(dict.fromkeys(["bokeh", "dask", "dimod", "distributed", "pylibfst"]))
from chipsim.cli import main
print(main.__file__, file=sys.stderr)
for arguments in sys.argv[1:]:
    with contextlib.suppress(SystemExit):
        main.main([*arguments.split(), "--json"])
"""


def install_wheel(place):
    build = f"from flit_core.buildapi import build_wheel; build_wheel({str(place)!r})"
    subprocess.run([sys.executable, "-c", build], cwd=ROOT, check=True)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-index"]
    subprocess.run([*pip, "--target", place / "site", *place.glob("*.whl")], check=True)
    for path in (place / "site").rglob("*"):
        path.chmod(path.stat().st_mode & ~0o222)
    return place / "site"


def outcomes(lines):
    return [{**line, "wall_seconds": None} for line in lines]


def test_a_wheel_trains_on_every_board_with_the_same_bits_on_a_generic_processor(
    command, tmp_path_factory
):
    """One test, because it compiles afresh. Two processes do that at once, for a third to reuse."""
    site, away = install_wheel(tmp_path_factory.mktemp("wheel")), tmp_path_factory.mktemp("away")
    installed = set(site.rglob("*"))
    environment = os.environ | {
        "PYTHONPATH": str(site),
        "NUMBA_CACHE_DIR": str(away / "cache"),
        "NUMBA_CPU_NAME": "generic",
        "TMPDIR": str(away),
    }

    def start(*arguments):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([sys.executable, *arguments], cwd=away, env=environment, **streams)

    def finish(process):
        out, err = process.communicate()
        assert err.startswith(str(site)), err
        return outcomes(map(json.loads, out.splitlines())), err.splitlines()[1:]

    pair = [start("-c", WITHOUT_EXTRAS, *commands) for commands in (ON_CHIPS, ON_OTHERS)]
    (on_chips, notices), (on_others, other_notices) = map(finish, pair)
    assert [line.split(",")[0] for line in notices + other_notices] == 2 * ["compiling kernels"]

    assert "next: chipsim run" in start("-m", "chipsim", "init", "own").communicate()[0]
    again = start("-c", WITHOUT_EXTRAS, *ON_CHIPS, *ON_OTHERS)
    here = outcomes(command(f"{arguments} --json").lines[0] for arguments in ON_CHIPS + ON_OTHERS)
    assert finish(again) == (here, [])
    assert on_chips + on_others == here
    assert (away / "xor.vcd").read_bytes() == Path("xor.vcd").read_bytes()
    assert set(site.rglob("*")) == installed  # root may write even there
    (script,) = next(metadata.distributions(path=[str(site)])).entry_points
    assert (script.name, script.load()) == ("chipsim", sys.modules["chipsim.cli.main"].main)


def suggested(message):
    python, *words = shlex.split(message.partition("install it with: ")[2])
    assert [python, *words[:3]] == [sys.executable, "-m", "pip", "install"]
    return words[3:]


def without(monkeypatch, library, *its_users):
    for name in list(sys.modules):
        if name.startswith((library, *its_users)):
            monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, library, None)


@pytest.mark.parametrize(
    ("extra", "library", "arguments"),
    [
        ("fst", "pylibfst", "train xor --trace t.fst"),
        ("dask", "distributed", "sweep xor --keep-in kept --scheduler unused://"),
        ("serve", "bokeh", "serve --port 0"),
    ],
)
def test_a_missing_extra_gives_a_command_that_needs_no_source_folder(
    command, monkeypatch, extra, library, arguments
):
    without(monkeypatch, library, "chipsim.views.dashboard")
    outcome = command(arguments)
    assert outcome.status == 2
    assert suggested(outcome.err) == EXTRAS[extra]


def test_so_does_the_sampler_without_dimod(monkeypatch):
    without(monkeypatch, "dimod", "chipsim.interop.dimod")
    with pytest.raises(ChipsimError) as refusal:
        importlib.import_module("chipsim.interop.dimod")
    assert suggested(str(refusal.value)) == EXTRAS["dimod"]
