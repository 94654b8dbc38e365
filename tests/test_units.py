import pytest

from chipsim import SpecError, units


@pytest.mark.parametrize(
    ("written", "nanoseconds"),
    [
        ("10us", 10_000),
        (" 10 \u00b5s", 10_000),
        ("10\u03bcs", 10_000),
        ("1e-5s", 10_000),
        ("0.3us", 300),
        (".1ms", 100_000),
        ("2min", 120 * 10**9),
        ("1.5h", 5_400 * 10**9),
        ("1d", 86_400 * 10**9),
        ("1,5 us", 1_500),
        ("0,125 usec", 125),
        (0, 0),
    ],
)
def test_a_time_is_read_exactly(written, nanoseconds):
    assert units.time_ns(written, "it") == nanoseconds


@pytest.mark.parametrize(
    ("written", "unit", "value"),
    [("4uA", "A", 4e-6), ("10 nF", "F", 1e-8), ("13V/us", "V/s", 13e6), ("5%", "", 0.05)],
)
def test_a_quantity_is_converted_to_its_unit(written, unit, value):
    assert float(units.exact(written, unit, "it")) == value


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        (10, "has no unit"),
        ("10V", "must be a time"),
        ("10Ms", "mega to some and milli"),
        ("1,500us", "decimals or thousands"),
        ("1 500us", "not a time"),
        pytest.param("9" * 10**6 + "s", "not a time", id="vast"),
        ("nan", "not a time"),
        (None, "not a time"),
        ("-1us", "must be from 0"),
        ("1e99s", "must be from 0"),
        ("0.5ns", "whole nanoseconds"),
    ],
)
def test_a_bad_time_is_refused_by_name(written, cause):
    with pytest.raises(SpecError, match=f"^the wait is .*{cause}"):
        units.time_ns(written, "the wait")
