"""Quantities: any spelling gives the same value, and anything else is finite or refused."""

import contextlib
from fractions import Fraction

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from saving import joined

from chipsim import SpecError, units

pytestmark = pytest.mark.filterwarnings("error")
some = settings(max_examples=150, deadline=None, database=None)

POWERS = {"f": -15, "p": -12, "n": -9, "u": -6, "\u00b5": -6, "\u03bc": -6, "m": -3, "": 0, "k": 3}
UNITS = st.sampled_from(["s", "A", "V", "F", "C", "Ohm"])


@seed(0)
@some
@given(
    st.integers(0, 10**9),
    st.integers(-20, 20),
    st.sampled_from(".,"),
    st.sampled_from(["", " ", "\t", "\xa0", "\u202f"]),
    st.sampled_from(sorted(POWERS)),
    st.tuples(UNITS, UNITS),
)
def test_a_quantity_has_its_value_in_its_own_dimension_only(cents, power, mark, gap, prefix, pair):
    unit, other = pair
    written = f"{cents // 100}{mark}{cents % 100:02}e{power}{gap}{prefix}{unit}"
    expected = Fraction(cents, 100) * Fraction(10) ** (power + POWERS[prefix])
    assert Fraction(units.exact(written, unit, "it")) == expected
    if other != unit:
        with pytest.raises(SpecError, match="but must be"):
            units.exact(written, other, "it")


@seed(0)
@some
@given(st.floats(allow_nan=False, allow_infinity=False), UNITS | st.sampled_from(["", "V/s"]))
def test_a_quantity_that_is_shown_in_full_reads_back(value, unit):
    assert float(units.exact(units.show_all(value, unit), unit, "it")) == value


@seed(0)
@some
@given(st.integers(0, units.LONGEST_NS))
def test_a_time_that_is_shown_in_full_reads_back(nanoseconds):
    assert units.time_ns(units.show_ns(nanoseconds, 19), "it") == nanoseconds


@seed(0)
@some
@given(
    joined(*"019.,e-+/% uµsAVM٣\n", "e999", "9" * 40, "min", "sec")
    | st.one_of(st.text(), st.floats(), st.integers(), st.none(), st.lists(st.booleans())),
    st.sampled_from(["", "s", "A", "V/s"]),
)
def test_anything_is_a_finite_quantity_or_refused(written, unit):
    with contextlib.suppress(SpecError):
        assert units.exact(written, unit, "it").is_finite()
    with contextlib.suppress(SpecError):
        assert 0 <= units.time_ns(written, "it") <= units.LONGEST_NS
