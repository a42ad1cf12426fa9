import numpy as np

from lineglass.console.neighbours import without_neighbours
from lineglass.defects.inspector import DefectInspector
from lineglass.defects.model import read_model
from lineglass.defects.simulated_model import simulated_model_path
from lineglass_drivers.scenes.belt import Belt


def test_only_the_wanted_part_of_a_belt_frame_is_left_and_it_keeps_its_verdict():
    model, belt = read_model(simulated_model_path()), Belt(0)
    inspector, reasons = DefectInspector(model), set()
    for time_s in np.arange(1, 5, 0.25):
        frame = belt.frame_at(time_s)
        views = inspector.inspect_parts(frame)
        for view in (view for view in views if view.whole and len(views) > 1):
            alone = without_neighbours(frame, model, [view.centre])
            assert [left.centre for left in inspector.inspect_parts(alone)] == [view.centre]
            assert inspector.inspect(alone).reason == view.reason
            reasons.add(view.reason)
    assert reasons >= {"ok", "defect"}
