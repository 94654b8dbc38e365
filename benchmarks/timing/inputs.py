"""Random inputs, drawn afresh for every run, so that nothing can be tuned to them."""

from pathlib import Path

import numpy as np

SMALL = (4, 3, 2), 40  # layers, and rows
LARGE = (66, 35, 8), 1200  # about ten times the weights and the rows of the paper's 21-10-5
FULL_CHIP = (20, 6, 5), 1200
MACHINES = [
    ("learning-chip", SMALL),
    ("cascade", LARGE),
    ("xor-boards", SMALL),
    ("xor-boards", LARGE),
    ("software", SMALL),
    ("software", LARGE),
]
HEADINGS = [f"`{board}` {'-'.join(map(str, size[0]))}" for board, size in MACHINES]
NODES = {SMALL: 20, LARGE: 200}  # of a graph
PATTERNS = 200

random = np.random.default_rng()


def clusters(layers, rows):
    """Return rows scattered round a centre for each class, and their labels."""
    classes = np.arange(rows) % layers[-1]
    centres = random.normal(size=(layers[-1], layers[0]))
    inputs = centres[classes] + 2 * random.normal(size=(rows, layers[0]))
    return inputs, np.char.add("c", classes.astype(str))


def table_file(layers, rows):
    inputs, labels = clusters(layers, rows)
    form = "%.5f," * layers[0] + "%s\n"
    with Path("table.csv").open("w") as file:
        file.write("".join(f"x{k}," for k in range(layers[0])) + "class\n")
        file.writelines(form % (*row, label) for row, label in zip(inputs, labels, strict=True))
    return "table.csv"


def lesson(board, layers):
    """Return the keywords of a short run. Weight perturbation has its own place in the table."""
    return {
        "board": board,
        "rule": "node-perturbation" if board == "xor-boards" else "mean-field",
        "layers": "-".join(map(str, layers)),
        "patterns": PATTERNS,
    }


def experiment_file(task, keywords):
    lines = (f"{name} = {value!r}\n" for name, value in {"task": task, **keywords}.items())
    Path("run.toml").write_text("".join(lines))
    return "run.toml"


def graph(nodes, degree=6):
    """Return a symmetric matrix with weights of +1 and -1."""
    signs = random.choice([-1, 1], (nodes, nodes))
    edges = np.triu(signs * (random.random((nodes, nodes)) < degree / nodes), 1)
    return edges + edges.T


def graph_file(nodes):
    weights = np.triu(graph(nodes))
    edges = [f"{i + 1} {j + 1} {weights[i, j]}\n" for i, j in np.argwhere(weights)]
    Path("graph.txt").write_text(f"{nodes} {len(edges)}\n" + "".join(edges))
    return "graph.txt"
