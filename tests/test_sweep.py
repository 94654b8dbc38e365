"""Sweeps: against single runs and scipy, through stops and edits, and on two kinds of worker."""

import csv
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from statistics import mean

import pytest
from scipy import stats
from support import FAST

import chipsim
from chipsim.studies import cluster
from chipsim.studies.template import Template
from chipsim.views.sweep_plot import sweep_figure

BITS = {"chip.weight_bits": [2, 4]}
SHORT = {"settings": FAST, "patterns": 300}
XOR_ROWS = "a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n"
OR_ROWS = "a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,1\n"
HERE = "--jobs 1 --keep-in kept"

pytestmark = pytest.mark.usefixtures("folder")


def sweep(task="xor", vary=BITS, **options):
    return chipsim.sweep(task, vary, **{"jobs": 1, "keep_in": "kept", **options})


def rows_of(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def interrupted(after, *arguments, **options):
    def stop(progress):
        if progress.done >= after:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sweep(*arguments, progress=stop, **options)


@pytest.fixture
def trained(monkeypatch):
    """The runs that are really made."""
    jobs, train = [], Template.__call__
    monkeypatch.setattr(
        Template, "__call__", lambda self, job: jobs.append(job) or train(self, job)
    )
    return jobs


def test_a_point_sums_up_the_single_runs_of_every_die_with_every_seed():
    options = {"settings": FAST, "patterns": 100, "threshold": 80}
    lines = sweep("replication:4", dies=6, runs=2, die=3, seed=5, csv="runs.csv", **options)
    rows, yields = iter(rows_of("runs.csv")), []
    for bits, line in zip([2, 4], lines, strict=True):
        scores = {}
        for die in range(3, 9):
            for seed in (5, 6):
                settings = {**FAST, "chip.weight_bits": bits}
                run = chipsim.train(
                    "replication:4", die=die, seed=seed, patterns=100, settings=settings
                )
                row = next(rows)
                assert [int(row[k]) for k in ("chip.weight_bits", "die", "seed")] == [
                    bits,
                    die,
                    seed,
                ]
                assert float(row["mean_square_error"]) == run.mean_square_error
                scores.setdefault(die, []).append(run.percent_correct)
        means = list(map(mean, scores.values()))
        passing = sum(score >= 80 for score in means)
        assert (line["settings"], line["dies"], line["runs"]) == ({"chip.weight_bits": bits}, 6, 2)
        assert line["percent_correct"] == pytest.approx(mean(means))
        assert line["yield"] == passing / 6
        wilson = stats.binomtest(passing, 6).proportion_ci(method="wilson")
        assert line["yield_interval"] == pytest.approx(list(wilson))
        low, high = stats.ttest_1samp(means, 0).confidence_interval()
        assert line["score_interval"] == pytest.approx([max(low, 0), min(high, 100)])
        assert line["run_success_rate"] == mean(s >= 80 for die in scores.values() for s in die)
        yields.append(line["yield"])
    assert next(rows, None) is None
    assert any(0 < share < 1 for share in yields)


def test_the_yield_without_mismatch_is_of_as_many_parts_with_seeds_of_their_own():
    options = {"settings": FAST, "patterns": 120}
    (line,) = sweep("replication:4", {}, dies=14, **options)
    perfect = [
        chipsim.train("replication:4", seed=seed, without="mismatch", **options).percent_correct
        for seed in range(14)
    ]
    assert 0 < line["yield_without_mismatch"] == mean(score >= 90 for score in perfect) < 1


def test_bad_silicon_lowers_the_yield_but_not_the_yield_without_mismatch():
    fine, poor = sweep(vary={"mismatch.neuron_offset": ["1uA", "1mA"]}, dies=4, settings=FAST)
    assert poor["yield"] == 0 < fine["yield"]
    assert poor["yield_without_mismatch"] == fine["yield_without_mismatch"] > 0.5


def test_a_hopeless_point_is_tried_on_only_ten_perfect_parts(trained):
    (line,) = sweep("parity:6", {}, dies=12, settings=FAST, patterns=0)
    assert (line["yield"], line["parts_without_mismatch"], len(trained)) == (0, 10, 22)


def test_an_unlucky_seed_is_not_blamed_on_the_silicon():
    options = {"board": "software", "rule": "backprop", "patterns": 800, "layers": "2-3-1"}
    unlucky = next(
        seed
        for seed in range(200)
        if chipsim.train("xor", seed=seed, **options).percent_correct < 90
    )
    (line,) = sweep(vary={}, dies=14, seed=unlucky, **options)
    assert line["yield"] == 0 < line["yield_without_mismatch"]
    assert "unlucky" in line["warnings"][-1]
    assert "no mismatch to tell the dies apart" in line["warnings"][0]


def test_weights_that_droop_between_refreshes_fail_the_part(command):
    outcome = command(
        "sweep xor --board xor-boards --vary refresh.period=100ms,10s --vary "
        f"capacitor.leakage=100pA,10nA --set rule.budget=3000 --dies 2 --json {HERE}"
    )
    assert [(*line["settings"].values(), line["yield"]) for line in outcome.lines] == [
        ("100ms", "100pA", 1),
        ("100ms", "10nA", 1),
        ("10s", "100pA", 1),
        ("10s", "10nA", 0),
    ]


def test_the_command_prints_what_python_returns_and_always_the_threshold(command):
    arguments = f"sweep xor --vary chip.weight_bits=2,4 --patterns 20 --dies 2 {HERE}"
    assert command(f"{arguments} --json").lines == sweep(dies=2, patterns=20)
    assert "threshold of 90 percent correct" in command(arguments).out
    assert "threshold of 75.5 percent" in command(f"{arguments} --threshold 75.5%").out


def test_a_line_says_enough_to_run_it_again():
    line = sweep(seed=4, die=2, **SHORT)[0]
    again = chipsim.repeat({**line, "settings": line["resolved_settings"]})
    assert again.mean_square_error == line["mean_square_error"]


def test_a_loaded_network_is_judged_after_its_last_idle_time():
    chipsim.train("xor", board="xor-boards", save="net.ckpt")
    tight, leaky = sweep(
        vary={"capacitor.leakage": ["1pA", "1nA"]},
        load="net.ckpt",
        patterns=0,
        idle="1s,10min",
        settings={"refresh.period": "off@idle"},
        dies=2,
        csv="runs.csv",
    )
    # 1 nA takes 0.1 V from 10 nF in a second, and everything in ten minutes.
    assert (tight["yield"], leaky["yield"]) == (1, 0)
    assert leaky["percent_correct"] == leaky["retention"][0]["percent_correct"] == 100
    assert leaky["scored_on"] == "percent correct after 10min idle"
    assert rows_of("runs.csv")[-1]["percent_correct@1s"] == "100.0"


def test_a_test_file_decides_whether_a_die_passes():
    Path("xor.csv").write_text(XOR_ROWS)
    Path("or.csv").write_text(OR_ROWS)
    (line,) = sweep("or.csv", {}, test="xor.csv", rule="backprop")
    assert (line["percent_correct"], line["test_percent_correct"], line["yield"]) == (100, 75, 0)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--vary chip.weight_bit=2,3", "did you mean 'chip.weight_bits'"),
        ("--vary refresh.period=1ms,1s", "no effect on learning-chip"),
        ("--vary anneal.noise=1uA,2uA", "no effect under mean-field"),
        ("--vary mismatch.synapse_gain=1%,9% --without all", "with mismatch switched off"),
        ("--vary rule.budget=10,20 --patterns 5", "no effect with --patterns"),
        ("--vary chip.weight_bits=2,3 --set chip.weight_bits=4", "both set and varied"),
        ("--vary chip.weight_bits=2,3,2", "2 twice"),
        ("--vary chip.weight_bits=2,,3", "lacks a value"),
        ("--vary chip.weight_bits", "--vary is 'chip.weight_bits'; write KEY="),
        ("--vary rule.budget=" + ",".join(map(str, range(1, 4098))), "limit of 4,096 points"),
        ("--dies 2000 --runs 2000", "limit of 1,000,000"),
        ("--dies 0", "dies is 0"),
        ("--threshold 101", "from 0 to 100"),
        ("--jobs 0", "jobs is 0"),
        ("--jobs 2 --scheduler unused://", "leave it out with --scheduler"),
        ("--plot a.jpg", ".png, .svg or .pdf"),
        ("--csv a.svg --plot a.svg", "its own name"),
        ("--test xor.csv --csv xor.csv", "same file as the input"),
        ("--keep-in xor.csv", "cannot keep finished runs"),
    ],
    ids=lambda text: text[:40],
)
def test_bad_input_is_refused_before_any_run(command, trained, arguments, words):
    Path("xor.csv").write_text(XOR_ROWS)
    outcome = command(f"sweep xor {HERE} {arguments}")
    assert (outcome.status, outcome.out, trained) == (2, "", [])
    assert words in outcome.err


@pytest.mark.parametrize(("option", "words"), [("trace", "single run"), ("dice", "'die'")])
def test_an_option_that_is_not_for_a_sweep_is_refused(option, words):
    with pytest.raises(chipsim.SpecError, match=words):
        sweep(**{option: "x"})


def test_an_impossible_value_loses_only_its_own_point(command):
    outcome = command(f"sweep xor --vary chip.weight_bits=9,4 --json --plot a.svg {HERE}")
    impossible, possible = outcome.lines
    assert outcome.status == 2
    assert (impossible["yield"], possible["yield"]) == (None, 1)
    assert "must be from 1 to 8" in impossible["error"]
    assert impossible.keys() == possible.keys()


def test_a_run_that_fails_fails_its_die_and_loses_no_other_point(command):
    arguments = f"sweep xor --rule backprop --vary software.runaway_weight=0.5,1000 {HERE}"
    outcome = command(f"{arguments} --json --csv runs.csv")
    assert outcome.status == 3
    assert [(line["yield"], line["failed_runs"]) for line in outcome.lines] == [(0, 1), (1, 0)]
    assert ["diverged" in row["error"] for row in rows_of("runs.csv")] == [True, False]
    assert "1 run failed at software.runaway_weight=0.5: " in command(arguments).out


def test_a_setting_that_changes_nothing_is_pointed_out():
    vary = {"capacitor.leakage": ["1nA", "2nA"], "rule.budget": [30_000, 40_000]}
    line = sweep(vary=vary, board="xor-boards")[0]
    assert line["warnings"] == ["rule.budget made no difference to any run"]


def test_a_value_does_not_become_a_spreadsheets_formula():
    sweep(vary={"anneal.duration": ["+10us"]}, patterns=0, csv="runs.csv")
    assert rows_of("runs.csv")[0]["anneal.duration"] == "'+10us"


def test_the_shmoo_puts_each_yield_in_its_place_and_the_curves_agree():
    vary = {"chip.weight_bits": [3, 4, 5], "mismatch.neuron_offset": ["1uA", "1mA"]}
    lines = sweep(vary=vary, settings=FAST)
    shmoo, perfect, _, curves = sweep_figure(lines).axes
    assert shmoo.images[0].get_array().tolist() == [[100, 100, 100], [0, 0, 0]]
    assert perfect.images[0].get_array().min() == 100
    assert [label.get_text() for label in shmoo.get_yticklabels()] == ["1uA", "1mA"]
    assert [list(bars[0].get_ydata()) for bars in curves.containers] == [[100] * 3, [0] * 3]


def test_an_interrupted_sweep_goes_on_where_it_stopped_even_after_a_torn_line(trained):
    whole, count = sweep(dies=3, **SHORT), len(trained)
    interrupted(5, dies=3, **SHORT)
    (journal,) = Path("kept").iterdir()
    journal.write_bytes(journal.read_bytes()[:-20])
    trained.clear()
    assert sweep(dies=3, **SHORT) == whole
    assert len(trained) == count - 4
    assert list(Path("kept").iterdir()) == []


@pytest.mark.parametrize("change", ["nothing", "data", "test", "board", "checkpoint", "option"])
def test_kept_runs_are_used_only_if_nothing_has_changed(change):
    board = 'extends = "learning-chip"\n[anneal]\nduration = "10us"\n'
    for name, text in {"data.csv": XOR_ROWS, "test.csv": XOR_ROWS, "my.toml": board}.items():
        Path(name).write_text(text)
    chipsim.train("data.csv", patterns=10, save="net.ckpt")
    options = {"board": "my.toml", "test": "test.csv", "load": "net.ckpt", "patterns": 10}
    interrupted(2, "data.csv", **options)
    if change in ("data", "test"):
        Path(f"{change}.csv").write_text(OR_ROWS)
    elif change == "board":
        Path("my.toml").write_text(board.replace("10us", "20us"))
    elif change == "checkpoint":
        chipsim.train("data.csv", patterns=11, save="net.ckpt")
    elif change == "option":
        options["patterns"] = 11
    seen = []
    sweep("data.csv", progress=seen.append, **options)
    assert seen[-1].kept == (2 if change == "nothing" else 0)


def test_runs_of_a_users_own_rule_are_never_reused_since_it_may_have_been_edited():
    class Still(chipsim.Descent):
        def gradient(self, *_):
            raise AssertionError("no pattern is presented")

    interrupted(1, vary={}, rule=Still, patterns=0, runs=2)
    seen = []
    (line,) = sweep(vary={}, rule=Still, patterns=0, runs=2, progress=seen.append)
    assert (line["rule"], seen[-1]) == ("Still", (4, 4, 0))


def test_another_process_goes_on_after_ctrl_c(command):
    arguments = f"sweep xor --vary chip.weight_bits=2,4 --patterns 50 --dies 3 --json {HERE}"
    script = (
        "import signal, sys\n"
        "from chipsim.cli.main import main\n"
        "from chipsim.studies.template import Template\n"
        "train = Template.__call__\n"
        "Template.__call__ = lambda self, job: (\n"
        "    signal.raise_signal(signal.SIGINT) if job.die == 2 else train(self, job))\n"
        "main(sys.argv[1:])"
    )
    stopped = subprocess.run(
        [sys.executable, "-c", script, *arguments.split()], capture_output=True, text=True
    )
    assert (stopped.returncode, stopped.stdout) == (128 + signal.SIGINT, "")
    assert "kept 4 finished runs" in stopped.stderr
    resumed = command(arguments)
    assert "going on from 4 finished runs" in resumed.err
    assert resumed.out == command(arguments).out


def test_an_edit_to_chipsim_is_noticed_by_kept_runs_and_by_workers(monkeypatch):
    shutil.copytree(Path(chipsim.__file__).parent, "copy/chipsim")

    def digest():
        script = "import chipsim.version as v; print(v.code_digest(), end='')"
        return subprocess.check_output([sys.executable, "-c", script], cwd="copy", text=True)

    before = digest()
    with Path("copy/chipsim/spec/defaults.toml").open("a") as file:
        file.write("\n")
    after = digest()
    assert before != after == digest()
    interrupted(2, **SHORT)
    monkeypatch.setattr("chipsim.studies.template.code_digest", lambda: after)
    seen = []
    with pytest.raises(chipsim.SpecError, match="a worker runs other chipsim code"):
        sweep(jobs=2, progress=seen.append, **SHORT)
    assert seen[0].kept == 0


def test_two_workers_give_the_results_of_one():
    options = {"dies": 5, "runs": 2, **SHORT}
    assert sweep(jobs=2, csv="two.csv", **options) == sweep(csv="one.csv", **options)
    assert Path("two.csv").read_bytes() == Path("one.csv").read_bytes()


def test_a_cluster_gives_the_same_results_without_the_files_and_with_a_worker_lost():
    distributed = pytest.importorskip("distributed")
    Path("xor.csv").write_text(XOR_ROWS)
    Path("my.toml").write_text('extends = "learning-chip"\n')
    Path("elsewhere").mkdir()
    chipsim.train("xor.csv", patterns=10, save="net.ckpt")
    options = {"board": "my.toml", "test": "xor.csv", "load": "net.ckpt", "dies": 20, **SHORT}
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with ExitStack() as stack:
        scheduler = stack.enter_context(
            distributed.LocalCluster(n_workers=0, scheduler_kwargs={"dashboard": False}, **local)
        )
        address = scheduler.scheduler_address
        start = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--nthreads=1"]
        start += ["--host=127.0.0.1", "--dashboard-address=127.0.0.1:0", "--no-dashboard"]
        workers = []
        for _ in range(2):
            workers.append(
                stack.enter_context(subprocess.Popen([*start, "--no-nanny"], cwd="elsewhere"))
            )
            stack.callback(workers[-1].kill)
        scheduler.wait_for_workers(2, timeout=120)

        def lose_a_worker(progress):
            if progress.done == 3:
                workers[0].kill()

        spread = sweep("xor.csv", jobs=None, scheduler=address, progress=lose_a_worker, **options)
        assert workers[0].wait() != 0
        assert len(scheduler.scheduler.workers) == 1
    assert spread == sweep("xor.csv", **options)


def test_a_scheduler_that_does_not_answer_is_named(command, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        outcome = command(f"sweep xor --keep-in kept --scheduler {address}")
    assert outcome.status == 2
    assert f"cannot reach a Dask scheduler at '{address}'" in outcome.err
