import pytest
from hypothesis import given
from hypothesis import strategies as st

from lineglass.lab.case_depth import case_hardening_depth, core_hardness, nitriding_depth
from lineglass.lab.traverse import Traverse, parse_depths
from lineglass_drivers.errors import InputError
from tests.hardness.readings import NAMES_IN_ORDER, findings


def traverse(*values, load="HV1"):
    """Readings a tenth of a millimetre apart; None is one under review."""
    results = [findings(hv or 550, f"p{i}.png", load, "ok" if hv else "review") for i, hv in enumerate(values, 1)]
    return Traverse.at_depths(results, [i / 10 for i in range(1, len(values) + 1)])


@pytest.mark.parametrize(
    ("values", "depth_mm", "note"),
    [
        ((700, 600, 400), 0.225, None),
        ((700, 550, 400), 0.2, None),
        ((700, None, 600, 500), 0.35, None),
        ((500, 700, 400), 0.25, "nearest the surface"),
        ((700, 600, 400, 540), 0.225, "rises again by 140 HV at 0.4 mm"),
        ((700, 600), None, "extend the traverse"),
        ((700, 500, 600), None, "extend the traverse"),
        ((500, 400), None, "nowhere above"),
        ((600, 500, 600, 500), None, "more than once, at 0.150 and 0.350"),
        ((700, None, 400), None, "left out, at 0.200"),
        ((700,), None, "fewer than two"),
    ],
)
def test_chd(values, depth_mm, note):
    case = case_hardening_depth(traverse(*values))
    assert case.depth_mm == pytest.approx(depth_mm)
    assert note in case.notes[0] if note else not case.notes


def test_chd_at_another_load_says_so():
    assert "defined at HV 1" in case_hardening_depth(traverse(700, 400, load="HV0.5")).notes[0]


def test_nhd_from_the_deepest_readings():
    readings = traverse(800, 450, 310, 300, 290)
    case = nitriding_depth(readings, core_hardness(readings, 3))
    assert (case.limit_hv, case.depth_mm) == pytest.approx((350, 0.2 + 0.1 * 100 / 140))
    with pytest.raises(InputError, match="only 1 of the 2"):
        core_hardness(traverse(800, 300, None), 2)
    with pytest.raises(InputError, match="differ by 200 HV, so they are not all in the core"):
        core_hardness(traverse(700, 600, 500, 400), 3)


@given(st.permutations(range(6)))
def test_rows_in_any_order_and_repeats_at_a_depth(order):
    rows = ["100;700", "200;610", "200;590", "300;420", "300;380", "400;300"]
    table = "\n".join(["Depth (µm);HV 1", *(rows[i] for i in order)])
    assert case_hardening_depth(Traverse.from_hardness_table(table, "t")).depth_mm == pytest.approx(0.225)


@pytest.mark.parametrize(
    "text", ["0.1,0.5,1.250", "0.1 mm, 0.5mm, 1.25,", "0,1 0,5 1,250", "0,1; 0,5; 1,25", ".1\n.5\n1.25"]
)
def test_typed_depths(text):
    assert parse_depths(text) == [0.1, 0.5, 1.25]


@pytest.mark.parametrize("names", NAMES_IN_ORDER)
def test_numbered_files_pair_by_their_numbers(names):
    results = [findings(600, name) for name in sorted(names)]
    assert [point.source for point in Traverse.at_depths(results, [1, 2, 3]).points] == names


def test_depths_from_a_table_by_file_or_in_order():
    results = [findings(700, "lab/a.png"), findings(400, "lab/b.png")]
    for table in ("Image;Depth\nB;0,3\na.png;0,1\n", "depth_mm\n0,1 mm\n0,3\n"):
        assert case_hardening_depth(Traverse.from_depth_table(results, table, "t")).depth_mm == pytest.approx(0.2)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("file,depth\nb,1\n", "no depth for a.png"),
        ("file,depth\na,1\nb,2\n", "line 3: 'b' is not among"),
        ("file,depth\na,1\na,2\n", "listed twice"),
        ("file,deep\na,1\n", "needs one column named depth_mm"),
        ("depth\n1\n2\n", "1 readings and 2 depths"),
        ("depth\n300\n", "line 2: depth_mm: a depth of 300 mm"),
    ],
)
def test_depths_that_do_not_fit(table, cause):
    with pytest.raises(InputError, match=cause):
        Traverse.from_depth_table([findings(600)], table, "t")
