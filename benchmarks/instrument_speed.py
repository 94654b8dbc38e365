"""Round trips a second between pyvisa-py and `chipsim instrument`, both on one core."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import pyvisa
from common import Targets, use_one_core

LEAST_A_SECOND = 2_000
# As on a platform that lacks the option.
WITHOUT_QUICKACK = "import socket; vars(socket).pop('TCP_QUICKACK', None); "


@contextmanager
def instrument(prelude: str = "") -> Iterator[Any]:
    program = f"{prelude}from chipsim.cli.main import main; main()"
    command = [sys.executable, "-c", program, "instrument", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split()[3].rstrip(";")
            with pyvisa.ResourceManager("@py").open_resource(
                address, read_termination="\n", write_termination="\n", timeout=120_000
            ) as rack:
                rack.query("TASK 'xor';*OPC?")
                yield rack
        finally:
            server.terminate()


def a_second(action: Callable[[], object], seconds: float = 1) -> float:
    action()
    count, began = 0, time.perf_counter()
    while (spent := time.perf_counter() - began) < seconds:
        action()
        count += 1
    return count / spent


def write_then_query(rack: Any) -> float:
    return a_second(lambda: (rack.write("*CLS"), rack.query("*OPC?")))


def main() -> None:
    use_one_core()
    targets = Targets()
    with instrument() as rack:
        for name, rate in (
            ("*IDN?", a_second(lambda: rack.query("*IDN?"))),
            ("TIME?", a_second(lambda: rack.query("TIME?"))),
            ("a write, then a query", write_then_query(rack)),
        ):
            text = f"{name}: {rate:,.0f} a second (at least {LEAST_A_SECOND:,})"
            targets.report(text, rate >= LEAST_A_SECOND)
        for query in ("NEUR:STAT?", "STEP:REL;PRES 1;ANN;STUD;READ?;CLAM;TEAC;ADJ"):
            print(f"     {query}: {a_second(lambda q=query: rack.query(q)):,.0f} a second")
    with instrument(WITHOUT_QUICKACK) as rack:
        print(f"     a write, then a query, without TCP_QUICKACK: {write_then_query(rack):,.0f}")
    targets.finish()


if __name__ == "__main__":
    main()
