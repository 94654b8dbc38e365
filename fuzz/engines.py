"""Two sources of cases for a property. Each goes on until its process is ended."""

import secrets
from collections.abc import Callable
from typing import Any, TypeAlias

import atheris
import hypothesis

Engine: TypeAlias = Callable[[Any], None]  # takes a test that was made by `given`
_INPUT_BYTES = 4096

UNBOUNDED = hypothesis.settings(
    max_examples=5000,  # a round; Hypothesis remembers every case of one
    derandomize=False,
    deadline=None,
    database=None,
    phases=[hypothesis.Phase.generate],
    suppress_health_check=list(hypothesis.HealthCheck),
)


def generated(test: Any) -> None:
    """Hypothesis's own generation, which favours the values that usually break things."""
    while True:
        hypothesis.seed(secrets.randbits(64))(test)()


def guided(test: Any) -> None:
    """libFuzzer's mutations of the inputs that reached new branches."""
    tail = secrets.token_bytes(_INPUT_BYTES)  # Hypothesis drops an input that runs out
    # Campaign watches for hangs and memory, with limits that hold for both engines.
    flags = [f"-max_len={_INPUT_BYTES}", "-len_control=0", "-timeout=0", "-rss_limit_mb=0"]
    atheris.Setup(["fuzz", *flags], lambda data: test.hypothesis.fuzz_one_input(data + tail))
    atheris.Fuzz()


ENGINES: tuple[Engine, ...] = (generated, guided)
