"""The page of `chipsim serve` in headless Chromium: refreshes, training's pace, and memory."""

import argparse
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import psutil
from common import Targets
from playwright.sync_api import Browser, Page, sync_playwright

from chipsim.sim.live import LiveRun
from chipsim.sim.request import Request

CASES = [
    {"task": "xor", "board": "learning-chip", "layers": "2-4-1"},
    {"task": "xor", "board": "xor-boards", "layers": "2-2-1"},
    {"task": "replication:16", "board": "cascade", "layers": "16-223-16"},
]
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
FRAMES_DRAWN = "Bokeh.documents[0].get_model_by_name('drawn').tags[0]"
WARM_UP_SECONDS = 3


class Reading(NamedTuple):
    seconds: float
    cpu_seconds: float  # of the server
    frames: int
    patterns: int


def cpu_seconds(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


def read(page: Page, server: psutil.Process) -> Reading:
    status = page.locator(".status .bk-clearfix").inner_text()
    patterns = int(re.findall(r"([\d,]+) patterns", status)[0].replace(",", ""))
    return Reading(time.perf_counter(), cpu_seconds(server), page.evaluate(FRAMES_DRAWN), patterns)


@contextmanager
def watching(browser: Browser, address: str, case: dict[str, str]) -> Iterator[Page]:
    with browser.new_page(viewport={"width": 1366, "height": 768}) as page:
        page.goto(address)
        for name, value in {**case, "pace": "full speed", "patterns": ""}.items():
            if name in ("layers", "patterns"):
                page.locator(f".{name} input").fill(value)
                page.locator(f".{name} input").press("Enter")
            else:
                page.locator(f".{name} select").select_option(value)
        page.locator(".run button").click()
        page.get_by_text("Pause").wait_for()
        time.sleep(WARM_UP_SECONDS)
        yield page


def unwatched_pace(case: dict[str, str], patterns: int) -> float:
    """Return patterns a CPU second in one unbroken stretch, with nothing recorded or drawn."""
    run = LiveRun(Request(**case))
    run.train(1)
    began = time.process_time()
    run.train(1 + patterns)
    return patterns / (time.process_time() - began)


def memory_mb(page: Page, server: psutil.Process) -> tuple[float, float]:
    tools = page.context.new_cdp_session(page)
    tools.send("HeapProfiler.collectGarbage")
    return server.memory_info().rss / 1e6, tools.send("Runtime.getHeapUsage")["usedSize"] / 1e6


def measure(
    browser: Browser, address: str, server: psutil.Process, options: argparse.Namespace
) -> None:
    targets = Targets()
    for case in CASES:
        with watching(browser, address, case) as page:
            first = read(page, server)
            time.sleep(options.pace_seconds)
            gain = Reading(*(b - a for a, b in zip(first, read(page, server), strict=True)))
        name, refreshes = f"{case['layers']} on {case['board']}", gain.frames / gain.seconds
        targets.report(f"{name}: {refreshes:.1f} refreshes a second (10)", refreshes >= 10)
        pace = unwatched_pace(case, gain.patterns)
        share, by_cpu = (gain.patterns / s / pace for s in (gain.seconds, gain.cpu_seconds))
        targets.report(
            f"{name}: {share:.0%} of {pace:,.0f} patterns a second (50%); {by_cpu:.0%} by CPU time",
            share >= 0.5,
        )
    with watching(browser, address, CASES[0]) as page:
        time.sleep(options.seconds / 10)
        early = memory_mb(page, server)
        time.sleep(options.seconds * 9 / 10)
        late = memory_mb(page, server)
    for whose, before, after in zip(("server", "page"), early, late, strict=True):
        text = (
            f"the {whose}'s memory: {before:.0f} MB, and {after:.0f} MB after {options.seconds:g} s"
        )
        targets.report(f"{text} (10% more)", after <= 1.1 * before)
    time.sleep(0.5)
    closed = cpu_seconds(server)
    time.sleep(2)
    busy = (cpu_seconds(server) - closed) / 2
    targets.report(f"half a second after the tab closes: {busy:.0%} of a core (10%)", busy <= 0.1)
    targets.finish()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600, help="of the run for memory")
    parser.add_argument("--pace-seconds", type=float, default=10, help="of each run for speed")
    options = parser.parse_args()
    chromium = shutil.which("chromium") or sys.exit("chromium is not on PATH")
    command = [sys.executable, "-m", "chipsim", "serve", "--port", "0"]
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split()[1]
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
                measure(browser, address, server, options)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
