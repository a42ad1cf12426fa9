from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lineglass.charts import HEIGHT, WIDTH, Guide, Line, line_chart, round_ticks

NUMBERS = st.floats(-1e9, 1e9)


def test_ticks_are_round():
    assert round_ticks([312, 745]) == [300, 400, 500, 600, 700, 800]
    assert round_ticks([0.1, 0.7]) == pytest.approx([0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7])
    assert round_ticks([1, 3], least_step=1) == [1, 2, 3]


@given(st.lists(st.tuples(NUMBERS, NUMBERS), max_size=20))
def test_every_point_is_drawn_inside_the_chart(points):
    markers = ElementTree.fromstring(line_chart([Line("", points)], "x", "y")).findall("circle")
    assert len(markers) == len(points)
    assert all(0 < float(dot.get("cx")) < WIDTH and 0 < float(dot.get("cy")) < HEIGHT for dot in markers)


def test_labels_stay_text():
    label = '"><script>{0}</script>'
    chart = line_chart(
        [Line(label, [(0, 1)])] * 2, label, label, x_guides=[Guide(label, 1)], y_guides=[Guide(label, 2)]
    )
    assert [text.text for text in ElementTree.fromstring(chart).iter("text")].count(label) == 6
