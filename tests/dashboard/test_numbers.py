"""How numbers are written, and where they fall on an axis."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stackledger.server.dashboard import formats
from stackledger.server.dashboard.charts.axis import Axis


@pytest.mark.parametrize(
    ("write", "value", "text"),
    [
        (formats.number, -1028.591, "-1,028.59"),
        (formats.number, -0.0, "0"),
        (formats.number, 1.03e-9, "1.03e-09"),
        (formats.number, "-Infinity", "-∞"),
        (formats.number, math.nan, formats.UNDEFINED),
        (formats.signed, "Infinity", "+∞"),
        (formats.weight, 0.0, "0"),
        (formats.weight, 1e-30, "<0.001"),
        (formats.weight, -1e-30, ">-0.001"),
        (formats.weight_change, 1e-30, "≈0"),
    ],
)
def test_how_a_number_is_written(write, value, text):
    assert write(value) == text.replace("-", formats.MINUS)


@given(st.lists(st.floats(allow_nan=False), max_size=4), st.booleans())
def test_an_axis_keeps_order_and_its_labels_say_where_they_stand(values, with_zero):
    axis = Axis("Score", values, with_zero=with_zero)
    places = [axis.at(value) for value in sorted(values)]
    assert places == sorted(places)
    assert all(axis.holds(value) for value in values if abs(value) < 1e300)
    ticks = axis.ticks()
    assert len(ticks) >= 2
    for place, label in ticks:
        value = float(label.replace(formats.MINUS, "-").replace(",", ""))
        assert axis.at(value) == pytest.approx(place, abs=0.1)
