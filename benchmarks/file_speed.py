"""Reading large CSV and graph files, beside numpy's bare reader and a whole run on the same file.

Usage: python benchmarks/file_speed.py [ROWS]
"""

import os
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import use_one_core

READ_TABLE = "from chipsim.spec.task import load_task as read"
READ_GRAPH = "from chipsim.spec.graph_file import read_graph as read"
FORMS = {
    "commas": lambda text: text,
    "semicolons, decimal commas, CRLF": lambda text: (
        text.replace(",", ";").replace(".", ",").replace("\n", "\r\n")
    ),
}
DISTINCT_ROWS = 10_000


class Cost(NamedTuple):
    cpu_seconds: float
    peak_mb: float


def cost(*arguments):
    """Run Python in a process of its own, whose peak memory is then this job's alone."""
    silent = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    command = [sys.executable, *map(str, arguments)]
    _, status, usage = os.wait4(
        os.posix_spawn(sys.executable, command, os.environ, file_actions=silent), 0
    )
    if status:
        sys.exit(f"failed: {command}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def reading(imports, path):
    """Return the cost of one call of `read`, less the time of its imports."""
    whole = cost("-c", f"{imports}; read({str(path)!r})")
    return whole._replace(cpu_seconds=whole.cpu_seconds - cost("-c", imports).cpu_seconds)


def write(path, head, lines, rows):
    with path.open("w", newline="") as file:
        file.write(head)
        for _ in range(rows // DISTINCT_ROWS):
            file.write(lines)


def tables(path, rows, inputs):
    values = np.random.default_rng(0).normal(size=(DISTINCT_ROWS, inputs))
    header = "".join(f"x{n}," for n in range(inputs)) + "kind\n"
    lines = "".join(
        "".join(f"{value:.4f}," for value in row) + ("fig\n" if row[0] > 0 else "pear\n")
        for row in values
    )
    for name, form in FORMS.items():
        write(path, form(header), form(lines), rows)
        read = reading(READ_TABLE, path)
        run = cost("-m", "chipsim", "train", path)
        print(
            f"{rows:,} rows of {inputs} numbers and a label, {name} "
            f"({path.stat().st_size / 1e6:.0f} MB): {read.cpu_seconds:.2f} s, "
            f"{read.peak_mb:.0f} MB; `chipsim train` takes {run.cpu_seconds:.1f} s in all",
            flush=True,
        )
    write(path, "", lines, rows)
    bare = reading(
        "import numpy; read = lambda path: "
        f"numpy.loadtxt(path, delimiter=',', usecols=range({inputs}))",
        path,
    )
    print(f"  numpy.loadtxt, on the numbers alone: {bare.cpu_seconds:.2f} s", flush=True)


def graph(path, edges, nodes=2_000):
    ends = np.random.default_rng(0).integers(1, nodes + 1, (DISTINCT_ROWS, 2))
    write(path, f"{nodes} {edges}\n", "".join(f"{i} {j} {i % 9 - 4}\n" for i, j in ends), edges)
    read = reading(READ_GRAPH, path)
    print(f"{edges:,} edges, {nodes:,} nodes: {read.cpu_seconds:.2f} s, {read.peak_mb:.0f} MB")


def main(rows):
    use_one_core()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        for inputs in (2, 21):
            tables(path, rows, inputs)
        graph(path, rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) // DISTINCT_ROWS * DISTINCT_ROWS if len(sys.argv) > 1 else 1_000_000)
