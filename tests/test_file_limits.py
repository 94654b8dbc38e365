"""A file past a limit is refused before it is read."""

import os

import pytest

import chipsim

READERS = {
    "table": chipsim.train,
    "graph": chipsim.maxcut,
    "board": chipsim.Rig,
    "experiment": chipsim.run,
}


def sparse_file(path, size):
    with path.open("wb") as file:
        file.truncate(size)
    return path


@pytest.mark.parametrize("kind", READERS)
def test_a_vast_file_is_refused(folder, kind):
    with pytest.raises(chipsim.SpecError, match="has 10,000,000,000 bytes, but the limit is"):
        READERS[kind](sparse_file(folder / "vast.toml", 10**10))


@pytest.mark.parametrize("kind", ["table", "graph"])
def test_an_endless_line_is_refused(folder, kind):
    with pytest.raises(chipsim.SpecError, match="line longer than the limit of 1,000,000"):
        READERS[kind](sparse_file(folder / "line.txt", 299_000_000))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes")
@pytest.mark.parametrize("kind", READERS)
def test_a_pipe_is_refused_and_not_waited_for(folder, kind):
    os.mkfifo("pipe.toml")
    with pytest.raises(chipsim.SpecError, match="not a regular file"):
        READERS[kind]("pipe.toml")


@pytest.mark.parametrize(
    "text",
    [
        "a = " + "[" * 10**6,
        "a = " + "[" * 101 + "]" * 101,
        "a = " + "{b = " * 10**5,
        "a" + ".a" * 10**6 + " = 1",
        "[a" + ' . "b c"' * 10**5 + "]",
    ],
    ids=["open lists", "lists", "tables", "dotted key", "dotted heading"],
)
def test_deep_toml_is_refused(folder, text):
    (folder / "deep.toml").write_text(text)
    with pytest.raises(chipsim.SpecError, match="limit of 100 deep"):
        chipsim.run("deep.toml")


def test_extends_may_go_sixteen_deep_and_no_further(folder):
    (folder / "0.toml").write_text('extends = "software"')
    for depth in range(1, 18):
        (folder / f"{depth}.toml").write_text(f'extends = "{depth - 1}.toml"')
    assert chipsim.train("xor", board="16.toml", patterns=1).patterns == 1
    with pytest.raises(chipsim.SpecError, match="more than 16 deep"):
        chipsim.Rig("17.toml")
