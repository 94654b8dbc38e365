"""Graph files, as people and programs save them."""

import pytest

import chipsim
from chipsim.spec.graph_file import read_graph

SQUARE = "4 4\n1 2 3\n2 3 -1\n3 4 2.5\n4 1 1\n"
SQUARE_WEIGHTS = [[0, 3, 0, 1], [3, 0, -1, 0], [0, -1, 0, 2.5], [1, 0, 2.5, 0]]
EDGES = SQUARE[4:]


def saved(folder, text):
    path = folder / "graph.txt"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return str(path)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + SQUARE.replace("\n", " \r\n"),
        SQUARE.replace(" ", "\t").replace("\n", "\n\n"),
        SQUARE.replace(" ", ", ").replace("4, 4", "4,4,"),
        SQUARE.replace(" ", ";").replace(".", ","),
        "A square, 2nd try\n% made by hand\nc 9 9\n" + SQUARE.replace("-1", "-1  # repels"),
        SQUARE.replace("4 4", "4 5") + "1 3 0",
        SQUARE.replace("4 4", "4 5") + "2 2 7",
        SQUARE.replace("4 4", "4 5").replace("1 2 3", "1 2 1") + "2 1 2",
        EDGES,
        "Type,From,To,Weight\nU,1,2,3\nU,2,3,-1\nU,3,4,2.5\nU,4,1,1\n",
        "Trial 2, 2024\nfrom to weight\n" + EDGES,
        "2 2 grid\n" + SQUARE.replace("2 3 -1", "2\t3  -1 % repels"),
        "My graph;;\r\nVon;Nach;Gewicht\r\n" + EDGES.replace(" ", ";").replace(".", ","),
        "nodes,edges,\n4,4,\nfrom,to,weight\n" + EDGES.replace(" ", ","),
        ",weight,source,target\n0,3,1,2\n1,-1,2,3\n2,2.5,3,4\n3,1,4,1\n",
        '"","from","to","weight"\n"1",1,2,3\n"2",2,3,-1\n"3",3,4,2.5\n"4",4,1,1\n',
        "Source,Target,Type,Weight\n1,2,U,3\n2,3,U,-1\n3,4,U,2.5\n4,1,U,1\n",
        "".join(f"   {float(n):.7e}" + "\n" * (i % 3 == 2) for i, n in enumerate(EDGES.split())),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(folder, text):
    assert read_graph(saved(folder, text)).weights.tolist() == SQUARE_WEIGHTS


def test_a_header_tells_an_unweighted_edge_from_the_counts(folder):
    rows = "3,2\n1,2\n1,3\n"
    assert read_graph(saved(folder, rows)).weights.tolist() == [[0, 1, 1], [1, 0, 0], [1, 0, 0]]
    triangle = read_graph(saved(folder, "From,To\n" + rows))
    assert triangle.weights.tolist() == [[0, 1, 1], [1, 0, 1], [1, 1, 0]]
    assert "3 nodes and 3 edges" in triangle.notes[0]


def test_unweighted_edges_weigh_one_and_oddities_are_noted(folder):
    graph = read_graph(saved(folder, "2 3\n1 2\n2 1\n1 1\n"))
    assert graph.weights.tolist() == [[0, 2], [2, 0]]
    assert [note.split()[0] for note in graph.notes] == ["edges", "self-loops"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no line `nodes edges`"),
        ("a,b,1\nb,c,2\n", "with nodes as numbers"),
        ("1 2\n2 3\n3 4\n4 1\n", "put a header `from to` above it"),
        ("from,to,weight\n1,2,\n2,3,5\n", "line 2 or, if that is an edge, give it a weight"),
        ("3,2\nfrom,to\n1,2\n", "2 edges, but lists 1"),
        ("1 x 1\n2 3 1\n", "line 1, column 2: 'x' is not a number"),
        ("from,to\n1,NA\n2,3\n", "line 2, column 2: 'NA' is a missing"),
        ("0 1\n1 2\n", "line 1, column 1: '0' is no node"),
        ("1 2 x\n2 3 1\n", "line 1, column 3: 'x' is not a number; correct it$"),
        ("1 4096 1\n", "count nodes from 1 to 4,095"),
        ("1 2 3 4\n", "line 1: a row of 4 is no edge"),
        ("cost,from,to\n1,2,3\n", "name the columns from, to and weight"),
        ("2;1\n1;2;50%\n", "'50%' is not a number"),
        ("2;1\n1;2;1.500\n", "decimals or thousands"),
        ("1000000000 1\n", "1 to 4,095"),
        ("3 2\n1 2 1\n", "2 edges, but lists 1"),
        ("3 1\n1 2 1\n2 3 1\n", "1 edges, but lists 2"),
        ("3 1\n0 2 1\n", "line 2, column 1: '0' is no node; count nodes from 1 to 3"),
        ("3 1\n1 4 1\n", "'4' is no node"),
        ("3 2\n1 2 5\n2 3\n", "line 3: the table has 3 columns but this row has 2"),
        ("3 1\n1 2 nan\n", "'nan' is a missing"),
        ("3 1\n1 2 1e999\n", "beyond the limit"),
        ("3 1\n1 2 1,500\n", "decimals or thousands"),
        (SQUARE.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(folder, text, message):
    with pytest.raises(chipsim.SpecError, match=message):
        read_graph(saved(folder, text))


@pytest.mark.parametrize(
    "text",
    [
        '"from" "to"\n"1" 2 3\n"2" 3 4\n"3" 4 1\n"4" 1 2\n',
        "id,from_node,to_node\n1,2,3\n2,3,4\n3,4,1\n4,1,2\n",
        "from,to,id\n2,3,1\n3,4,2\n4,1,3\n1,2,4\n",
        '"from" "to" "weight"\n"1" 2 3 1\n"2" 3 4 1\n"3" 4 1 1\n"4" 1 2 1\n',
    ],
)
def test_a_column_that_counts_the_edges_is_skipped(folder, text):
    ring = [[0, 1, 0, 1], [1, 0, 1, 0]] * 2
    assert read_graph(saved(folder, text)).weights.tolist() == ring


def test_an_unnamed_column_that_could_count_the_edges_is_refused(folder):
    with pytest.raises(chipsim.SpecError, match="could count rows or nodes"):
        read_graph(saved(folder, "from to\n1 2 3\n2 3 4\n3 4 1\n4 1 2\n"))


def test_a_matrix_may_lack_symmetry_by_rounding_only():
    assert chipsim.maxcut([[0, 0.1 + 0.2], [0.3, 0]], anneals=4).cut == pytest.approx(0.3)
    with pytest.raises(chipsim.SpecError, match=r"0.31 at \[0, 1\] but 0.3 at \[1, 0\]"):
        chipsim.maxcut([[0, 0.31], [0.3, 0]])
