import pytest

from lineglass.hardness.calibration import Scale
from lineglass.hardness.conditions import Conditions
from lineglass.hardness.reading import read_vertices
from lineglass_drivers.errors import InputError
from tests.hardness.readings import SIZE, diamond

ONE_UM = {"scale": Scale.square(1)}
NEIGHBOUR = [diamond(60, centre=(700, 400))]


@pytest.mark.parametrize(
    ("rule", "outcome", "vertices", "conditions", "neighbours"),
    [
        ("diagonal_range", "passed", diamond(20), ONE_UM, []),
        ("diagonal_range", "failed", diamond(19), ONE_UM, []),
        ("diagonal_range", "failed", diamond(701), {"scale": Scale.square(2)}, []),
        ("diagonal_range", "not_checkable", diamond(300), {}, []),
        ("field_fill", "passed", diamond(200), {}, []),
        ("field_fill", "failed", diamond(199), {}, []),
        ("field_fill", "failed", diamond(601), {}, []),
        ("diagonal_difference", "passed", diamond(300, 314), {}, []),
        ("diagonal_difference", "failed", diamond(300, 316), {}, []),
        ("diagonal_difference", "passed", diamond(300, 330), {"scale": Scale(um_per_px_x=1.1, um_per_px_y=1)}, []),
        ("spacing", "passed", diamond(60), {}, NEIGHBOUR),
        ("spacing", "failed", diamond(60), {"material": "light_metal"}, NEIGHBOUR),
        ("spacing", "failed", diamond(60), {}, [diamond(70, centre=(700, 400))]),
        ("spacing", "not_checkable", diamond(140), {}, []),
        ("edge_distance", "passed", diamond(100), {**ONE_UM, "edge_distance_mm": 0.26}, []),
        ("edge_distance", "failed", diamond(100), {**ONE_UM, "edge_distance_mm": 0.26, "material": "light_metal"}, []),
        ("edge_distance", "not_checkable", diamond(100), ONE_UM, []),
    ],
)
def test_rules_are_apart_from_status(rule, outcome, vertices, conditions, neighbours):
    reading = read_vertices(vertices, Conditions(image_size=SIZE, **conditions), neighbours)
    assert {check.rule: check.outcome for check in reading.rules}[rule] == outcome
    assert reading.status == "ok"


def test_placed_vertices_give_a_hardness_in_either_direction():
    conditions = Conditions(image_size=SIZE, load="HV10", **ONE_UM)
    assert {read_vertices(diamond(304.5)[::step], conditions).designation for step in (1, -1)} == {"200 HV 10"}


@pytest.mark.parametrize(
    "vertices", [((1, 1), (9, 9), (9, 1), (1, 9)), ((5, 5),) * 4, diamond(900), diamond(float("nan"))]
)
def test_impossible_vertices_are_refused(vertices):
    with pytest.raises(InputError, match="vert"):
        read_vertices(vertices, Conditions(image_size=SIZE))


def test_a_cut_off_tip_cannot_be_placed_on_the_border():
    with pytest.raises(InputError, match="cut-off tip"):
        read_vertices(diamond(300, centre=(150, 400)), Conditions(image_size=SIZE))
