"""What the command does with its standard streams: notices of long runs, and failed writes."""

import os
import subprocess
import sys

import pytest

from chipsim.cli import forecast
from chipsim.cli.forecast import Forecast


class Clock:
    seconds = 0

    def __call__(self):
        return self.seconds


def notice_after(reports, runs=1):
    clock = Clock()
    foretold = Forecast(runs, clock)
    for clock.seconds, share in reports:
        foretold.report(share)
    return foretold.notice()


@pytest.mark.parametrize(
    ("reports", "runs", "about"),
    [
        ([(0, 0), (2, 2 / 59)], 1, None),
        ([(0, 0), (2, 2 / 180)], 1, "3 min"),
        ([(0, 0), (2, 2 / 18)], 1000, "5 hours"),
        ([(0, 0), (0.1, 1e-9)], 1, None),
        ([(9, 0.01), (11, 0.11)], 1, None),  # a slow start is not the pace
    ],
)
def test_a_run_is_foretold_from_its_pace_if_that_gives_over_a_minute(reports, runs, about):
    assert notice_after(reports, runs) == (about and f"this run may take about {about}")


def test_compiling_is_neither_slow_work_nor_a_slow_step():
    clock = Clock()
    foretold = Forecast(clock=clock)
    foretold.report(0)
    foretold.on_start(None)
    clock.seconds = 15
    assert foretold.notice() is None
    foretold.on_end(None)
    foretold.report(0.001)
    assert foretold.notice() is None
    clock.seconds = 26
    assert "may take over a minute" in foretold.notice()


@pytest.mark.parametrize(
    "arguments",
    [
        "train xor --patterns 20000",
        "train xor --patterns 0 --runs 8",
        "sweep xor --dies 6 --patterns 100 --jobs 1 --keep-in kept",
        "ablate xor --dies 3 --patterns 100 --jobs 1 --keep-in kept",
        "maxcut triangle.txt --anneals 40000",
    ],
)
def test_each_command_gives_its_forecast_once_and_not_among_its_results(
    command, folder, monkeypatch, arguments
):
    (folder / "triangle.txt").write_text("3 3\n1 2 1\n2 3 1\n1 3 1\n")
    for name, seconds in {"LONG": 0, "SAMPLE": 0, "LOOK": 0.001}.items():
        monkeypatch.setattr(forecast, f"_{name}_SECONDS", seconds)
    outcome = command(f"{arguments} --json")
    assert outcome.lines
    assert outcome.err.count("this run may take about") == 1


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="needs /dev/full")
@pytest.mark.parametrize(
    ("redirection", "message"), [(">/dev/full", "No space left"), (">&-", "is closed")]
)
def test_a_full_or_closed_standard_output_gives_one_message(redirection, message):
    script = f'"$0" -m chipsim --version {redirection}'
    ended = subprocess.run(["sh", "-c", script, sys.executable], capture_output=True, text=True)
    (line,) = ended.stderr.splitlines()
    assert ended.returncode == 2
    assert "standard output" in line
    assert message in line


def test_the_help_has_room_for_what_each_command_does(command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    assert "...\n" not in command("--help").out.partition("Commands:")[2]
