import re
import shutil
from types import SimpleNamespace

import pytest

import chipsim
from chipsim.sim.tracing import Trace
from chipsim.trace import disk_space


@pytest.fixture
def small_disk(folder, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=20_000_000))
    monkeypatch.setattr(disk_space, "_SAMPLE_BYTES", 1_000_000)


def trace_idling(seconds):
    rig = chipsim.Rig("xor-boards")
    trace = Trace(rig.machine, "t.vcd", "*")
    trace.start()
    trace.expect(2**62, seconds * 10**9)
    rig.wait(f"{seconds}s")
    return trace.stop()


def test_a_trace_too_large_for_the_disk_is_refused_with_its_size(small_disk, folder):
    fitting_bytes = trace_idling(100).size_bytes
    with pytest.raises(chipsim.ChipsimError, match=r"the disk has 2\d\.\d MB free") as refusal:
        trace_idling(100_000)
    estimate_gb = float(re.search(r"about ([\d.]+) GB", str(refusal.value))[1])
    assert estimate_gb * 1e9 == pytest.approx(1000 * fitting_bytes, rel=0.3)
    assert (folder / "t.vcd").stat().st_size == fitting_bytes
    assert not list(folder.glob(".*"))


@pytest.mark.parametrize(
    "run", ["--patterns 1000000", "--duration 1h", "--board xor-boards --patterns 1 --idle 9d"]
)
def test_a_run_whose_trace_would_not_fit_ends_early(small_disk, command, folder, run):
    outcome = command(f"train xor {run} --trace t.vcd --trace-patterns :")
    assert outcome.status == 2
    assert "it would take about" in outcome.err
    assert not list(folder.iterdir())
