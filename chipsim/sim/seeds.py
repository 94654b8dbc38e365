"""Several runs of the same options, with seeds counting up."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from chipsim.errors import SpecError
from chipsim.files import check_output
from chipsim.sim import checkpoint
from chipsim.spec.numbers import whole_number
from chipsim.spec.task import TaskSource, load_task

MOST_RUNS = 1_000_000
_OUTPUTS = ("trace", "plot", "save")


def each_seed(
    task: TaskSource, runs: int, options: Mapping[str, Any], read_files: Sequence[str] = ()
) -> Iterator[tuple[int, TaskSource, dict[str, Any]]]:
    """Yield each run's seed, task and options. No output may replace one of `read_files`."""
    first = whole_number(options.get("seed") or 0, "seed")
    runs = whole_number(runs, "--runs", low=1, high=MOST_RUNS)
    whole_number(first + runs - 1, "the last run's seed")
    named = {
        name: str(options[name]) for name in (*_OUTPUTS, "resume", "load") if options.get(name)
    }
    outputs = [name for name in _OUTPUTS if name in named]
    for name in outputs:
        if runs > 1 and "{seed}" not in named[name]:
            raise SpecError(f"{runs} runs would all write {named[name]}; put {{seed}} in its name")
        for seed in range(first, first + runs) if "{seed}" in str(Path(named[name]).parent) else ():
            check_output(named[name].replace("{seed}", str(seed)))
    if runs > 1 and not options.get("load"):  # read a file only once
        task, options = load_task(task, options.get("target")), {**options, "target": None}
    for seed in range(first, first + runs):
        parts = {"seed": seed}
        if "resume" in named:  # the machine keeps its seed and die, unless others are named
            header = checkpoint.read(named["resume"].replace("{seed}", str(seed))).header
            if runs == 1 and options.get("seed") is None and "{seed}" not in named["resume"]:
                parts["seed"] = header.seed
            if options.get("die") is None:
                parts["die"] = header.die
        filled = {name: path.replace("{seed}", str(parts["seed"])) for name, path in named.items()}
        for name in outputs if read_files else ():
            check_output(filled[name], read_files)
        yield parts["seed"], task, {**options, **filled, **parts}
