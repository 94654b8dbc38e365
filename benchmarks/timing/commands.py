"""Every command, on each board, from the start of its process to its end."""

import functools
import subprocess
import sys
import tempfile

from benchmarks.timing import clock, inputs

_CHIPSIM = [sys.executable, "-m", "chipsim"]


def run(arguments):
    done = subprocess.run([*_CHIPSIM, *arguments.split()], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"failed: chipsim {arguments}\n{done.stderr}")


def _until_listening(arguments):
    command = [*_CHIPSIM, *arguments.split(), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        announcement = server.stdout.readline()
        server.kill()
    if not announcement:
        sys.exit(f"failed: chipsim {arguments}")


def _study(arguments):
    with tempfile.TemporaryDirectory() as folder:  # or it would find its runs done
        run(f"{arguments} --keep-in {folder}")


def _calls(board, size):
    task, keywords = inputs.table_file(*size), inputs.lesson(board, size[0])
    lesson = " ".join([task, *(f"--{name} {value}" for name, value in keywords.items())])
    commands = {
        "`train`": f"train {lesson}",
        "`train --plot --save`": f"train {lesson} --plot run.png --save run.ckpt",
        "`train --load`": f"train {lesson} --load run.ckpt",
        "`run`": f"run {inputs.experiment_file(task, keywords)}",
        "`boards`": f"boards {board}",
    }
    studies = {"`sweep`, 4 runs": f"sweep {lesson} --vary rule.initial_weight=1,2 --dies 2"}
    servers = {}
    if board != "software":
        traced = "--trace run.vcd --trace-patterns 0:2"
        commands |= {
            "`train --trace`, 2 patterns traced": f"train {lesson} {traced}",
            "`plot`": "plot run.vcd --output waves.png",
            "`export spice`": f"export spice {lesson} --output run.cir",
            "`selftest`": f"selftest --board {board} --layers {keywords['layers']}",
        }
        studies["`ablate`, one die"] = f"ablate {lesson} --dies 1"
        servers["`instrument`, until it listens"] = f"instrument --board {board}"
    if board in ("learning-chip", "cascade"):
        graph = inputs.graph_file(inputs.NODES[size])
        commands["`maxcut`, 100 anneals"] = f"maxcut {graph} --board {board} --anneals 100"
    servers["`serve`, until it listens"] = "serve"
    return {
        name: functools.partial(how, arguments)
        for how, group in [(run, commands), (_study, studies), (_until_listening, servers)]
        for name, arguments in group.items()
    } | {"`init`": lambda: run(f"init {tempfile.mkdtemp(dir='.')}")}


def table():
    return clock.side_by_side("Command", inputs.HEADINGS, (_calls(*m) for m in inputs.MACHINES))
