"""Board files, and `chipsim boards`."""

import pytest

import chipsim


def listing(command, arguments):
    return {row["setting"]: row for row in command(f"boards {arguments} --json").lines}


def test_the_chip_has_the_published_values(command):
    rows = listing(command, "learning-chip")
    published = {
        "chip.neurons": "32",
        "chip.weight_bits": "4",
        "chip.unit_current": "4uA",
        "neuron.supply": "5V",
        "synapse.linear_range": "2V",
        "anneal.duration": "100us",
    }
    assert {name: rows[name]["value"] for name in published} == published
    assert {rows[name]["origin"] for name in published} == {"published"}


def test_every_built_in_setting_says_where_it_came_from(command):
    rows, text = command("boards --json").lines, command("boards").out
    assert {row["board"] for row in rows} >= {"learning-chip", "software"}
    for row in rows:
        assert row["origin"] in ("published", "fitted", "assumed")
        assert row["source"] not in ("", "no reason given")
        assert row["setting"] in text


def test_listed_values_can_be_given_back(command):
    rows = listing(command, "learning-chip")
    settings = {name: row["value"] for name, row in rows.items() if not name.startswith("vme.")}
    given, default = (
        chipsim.Rig(settings=s).train("xor", rule="noise-gain", patterns=20) for s in (settings, {})
    )
    assert (given.weights, given.hardware_seconds) == (default.weights, default.hardware_seconds)


def test_a_file_states_only_what_differs_and_an_option_overrides_it(command, folder):
    (folder / "lab").mkdir()
    (folder / "lab/base.toml").write_text(
        'extends = "learning-chip"\n[anneal]\nduration = { value = "20us", fitted = "a scope" }\n'
    )
    (folder / "lab/mine.toml").write_text('extends = "base.toml"\nchip.weight_bits = 3\n')
    rows = listing(command, "lab/mine.toml --set bus.latency=2ms")
    names = ("anneal.duration", "chip.weight_bits", "chip.neurons", "bus.latency")
    assert [(rows[name]["value"], rows[name]["origin"]) for name in names] == [
        ("20us", "fitted"),
        ("3", "assumed"),
        ("32", "published"),
        ("2ms", "given"),
    ]
    result = chipsim.train("xor", board=folder / "lab/mine.toml", patterns=10)
    assert result.hardware_seconds_by_step["3"] == pytest.approx(200e-6)


def test_a_file_saved_on_windows_is_read(command, folder):
    text = '\ufeffextends = "learning-chip"\r\n[anneal]\r\nduration = "20 \u00b5s"\r\n'
    (folder / "mine.toml").write_bytes(text.encode())
    assert listing(command, "mine.toml")["anneal.duration"]["value"] == "20us"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('extends = "learning-chip"\nchip.tik = "50ns"', "did you mean 'chip.tick'"),
        ('extends = "learning-chip"\nchip.tick = 50ns', "not valid TOML"),
        ('extends = "learning-chip"\nchip.tick = 50', "no unit"),
        ('extends = "learning-chip"\nchip.tick = { value = "50ns" }', "published, fitted and"),
        ('extends = "software"\nchip.tick = "50ns"', "has no effect"),
        ('extends = "mine.toml"', "circle"),
        ('extends = "gone.toml"', "cannot read gone.toml"),
        ('format = 2\nextends = "learning-chip"', "format is 2"),
        ('machine = "learning-chip"', "lacks chip.tick"),
        ('Bench board\nextends = "software"', "start a title or a remark with #"),
        ('extends = "software"\nrule.learning_rate = 0,5', "takes a decimal point"),
        ("extends = \u201csoftware\u201d", "straight quotation marks"),
        ('extends =\xa0"software"', "Type an ordinary space"),
        ('extends = "C:\\Users\\a.toml"', "Write a path with /"),
        ('extends = "software"\nextends = "cascade"\n', "Give each key once"),
        ('extends = "xor-boards"\nadc.bits = 9\nADC.Bits = 8', "bits twice"),
        ("", "which board it builds on"),
    ],
)
def test_a_bad_file_is_refused_with_its_name(folder, text, cause):
    (folder / "mine.toml").write_bytes(text.encode())
    with pytest.raises(chipsim.SpecError, match=rf"mine\.toml.*{cause}"):
        chipsim.Rig("mine.toml")
