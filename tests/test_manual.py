"""The manual's examples run, and what it lists is what there is."""

import pkgutil
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import chipsim

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
LIMITS = """
spec.network.MAX_NEURONS sim.live.MOST_NEURONS spec.graph.MAX_NODES
spec.task.MAX_BITS spec.table.MAX_COLUMNS spec.table.MAX_CELLS spec.cells.MAX_CLASSES
spec.table_file.MAX_FILE_BYTES spec.graph_file.MAX_FILE_BYTES spec.data_file.MAX_LINE_CHARACTERS
spec.notation.MAX_MAGNITUDE spec.toml_file.MAX_FILE_BYTES spec.toml_file.MAX_NESTING
spec.board.MAX_EXTENDS_DEPTH sim.checkpoint.MAX_UNPACKED_BYTES
units.LONGEST_NS sim.run_options.MOST_PATTERNS sim.seeds.MOST_RUNS sim.run_options.MOST_IDLE_TIMES
spec.schedule.MOST_POINTS
studies.grid.MOST_POINTS studies.template.MOST_RUNS studies.runner.MOST_WORKERS
studies.maxcut.MAX_ANNEALS interop.dimod.MOST_SAMPLED_VALUES
views.trace_plot.MOST_LANES sim.capture.MOST_CHANGES spec.arguments.MOST_LISTED
"""  # in the order of the page's rows


def text_of(page):
    return page.read_text(encoding="utf-8")


def examples(page):
    blocks = re.findall(r"^```(python|sh|toml|output)\n(.*?)^```", text_of(page), re.M | re.S)
    return [(kind, code) for kind, code in blocks if kind != "sh" or commands(code)]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.M)
    return [heading.lower().replace(" ", "-") for heading in headings]


def commands(script):
    return re.findall(r"^chipsim (.*)", script, re.M)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_a_pages_examples_run_in_order(page, command, folder):
    names, printed = {}, []
    for kind, code in examples(page):
        if kind == "python" and code.startswith("# test_"):  # a file of the reader's own tests
            (folder / code.split()[1]).write_text(code, encoding="utf-8")
            subprocess.run([sys.executable, "-m", "pytest", "-q", code.split()[1]], check=True)
        elif kind == "python":
            exec(compile(code, page.name, "exec"), names)
        elif kind == "toml":  # its first line is a comment with the file's name
            (folder / code.split()[1]).write_text(code, encoding="utf-8")
        elif kind == "output":  # some lines of what the last command printed
            assert [line for line in code.splitlines() if line not in printed] == []
        else:
            for arguments in commands(code):
                outcome = command(shlex.split(arguments, comments=True))
                assert outcome.status == 0, outcome.err
                printed = outcome.out.splitlines()


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text_of(page)):
            target = page.parent / path if path else page
            assert target.exists()
            assert not anchor or anchor in anchors(target)
    assert [page for page in PAGES[1:] if f"(docs/{page.name})" not in text_of(PAGES[0])] == []


def test_every_option_and_result_key_is_described(command):
    manual = "".join(map(text_of, PAGES))
    options = set(re.findall(r"--[a-z-]+", command("train --help").out)) - {"--help"}
    keys = chipsim.train("xor", patterns=0).as_dict()
    assert [name for name in [*options, *keys] if not re.search(f"`{name}[ `]", manual)] == []


def test_the_table_of_limits_gives_those_of_the_code():
    rows = re.findall(
        r"\| ([^| ]+)[^|\n]* \| ([\d,e]+) \|$", text_of(ROOT / "docs/limits.md"), re.M
    )
    units = {"GiB": 2**30, "Years": 365.25 * 86_400e9}
    stated = [float(figure.replace(",", "")) * units.get(word, 1) for word, figure in rows]
    assert stated == [pkgutil.resolve_name(f"chipsim.{name}") for name in LIMITS.split()]
