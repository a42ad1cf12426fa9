"""Simulated fillets on a belt that changes speed and stops, through the real inspector and the tracker."""

import argparse
import time
from collections import Counter, defaultdict

import cv2
import numpy as np

from lineglass.cli.progress import progress
from lineglass.defects.inspector import DefectInspector
from lineglass.defects.model import read_model
from lineglass.defects.simulated_model import simulated_model_path
from lineglass.defects.tracking import BeltSettings, Tracker
from lineglass_drivers.scenes.belt import Belt

PARTS_PER_S = 5
FPS = 15
RUN_OUT = 6
"""Parts that follow the last one counted, so that it crosses the line."""


class Film:
    """The views of every frame, and the truth about every part, until `count` parts have passed."""

    def __init__(self, belt, inspector, count, fps, report=lambda *_: None):
        self.belt, self.count, self.fps = belt, count, fps
        self.views, self.inspect_ms, self.sorts, centres = [], [], {}, {}
        while len(centres) < count + RUN_OUT:
            time_s = len(self.views) / fps
            image = belt.frame_at(time_s)
            started_s = time.thread_time()
            self.views.append(inspector.inspect_parts(image))
            self.inspect_ms.append(1000 * (time.thread_time() - started_s))
            for part in belt.parts_near(time_s):
                centres[part.number] = part.centre
                self.sorts[part.number] = "touching" if part.touching else "defective" if part.defective else "good"
            report("Inspecting", min(len(centres), count), count)
        self.centres = np.array(list(centres.values()))

    def track(self, frames=None, lost=(), restarts=()):
        tracker, verdicts = Tracker(BeltSettings()), []
        for frame in frames or range(len(self.views)):
            if frame in restarts:
                tracker = Tracker(BeltSettings())
            if frame in lost:
                verdicts += tracker.gap(frame, frame / self.fps)
            else:
                verdicts += tracker.update(frame, frame / self.fps, self.belt.size, self.views[frame])
        return verdicts

    def parts_of(self, verdict):
        """The parts whose centres lie in a verdict's outline or, where it is cut short of any, the nearest."""
        centres = np.add(self.centres, (self.belt.travel_px(verdict.frame_number / self.fps), 0))
        nearest = np.linalg.norm(centres - verdict.position, axis=1).argsort()[:4].tolist()
        outline = np.array(verdict.outline, np.float32)
        return [n for n in nearest if cv2.pointPolygonTest(outline, centres[n].tolist(), False) >= 0] or nearest[:1]

    def tally(self, verdicts):
        told = defaultdict(list)
        for verdict in verdicts:
            for number in self.parts_of(verdict) if verdict.position else []:
                told[number].append(verdict.verdict)
        counts = Counter(stretches=sum(verdict.position is None for verdict in verdicts))
        for number in range(self.count):
            counts["no verdict"] += not told[number]
            counts["judged twice"] += len(told[number]) > 1
            counts["accepted twice"] += told[number].count("accept") > 1
            counts[self.sorts[number]] += 1
            counts[f"{self.sorts[number]} accepted"] += "accept" in told[number]
        return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    cv2.setNumThreads(1)
    with progress() as report:
        inspector = DefectInspector(read_model(simulated_model_path(report)))
        inspector.warm_up()
        film = Film(Belt(args.seed, parts_per_s=PARTS_PER_S), inspector, args.parts, FPS, report)

    frames, rng = range(len(film.views)), np.random.default_rng(args.seed)
    runs = {
        f"{FPS} frames a second": {},
        f"{FPS / 2:g} frames a second": {"frames": frames[::2]},
        "A tenth of the frames lost": {"lost": {frame for frame in frames if rng.random() < 0.1}},
        "No frames for 1 s in every 11": {"lost": {frame for frame in frames if frame // FPS % 11 == 10}},
        "A restart every 7 s": {"restarts": set(frames[:: 7 * FPS])},
    }
    counted, sorts = ("no verdict", "judged twice", "accepted twice", "stretches"), ("good", "defective", "touching")
    headings = ["Run", *map(str.capitalize, counted), *(f"{sort.capitalize()} accepted" for sort in sorts)]
    print(f"| {' | '.join(headings)} |\n|{'---|' * len(headings)}")
    for name, options in runs.items():
        counts = film.tally(film.track(**options))
        cells = [name, *(str(counts[key]) for key in counted)]
        cells += [f"{counts[sort + ' accepted']} of {counts[sort]}" for sort in sorts]
        print(f"| {' | '.join(cells)} |")

    started_s = time.thread_time()
    film.track()
    track_ms = 1000 * (time.thread_time() - started_s) / len(frames)
    median_ms, slowest_ms = np.percentile(film.inspect_ms, [50, 99])
    print(
        f"\n{args.parts} fillets at {PARTS_PER_S} a second, in {len(frames)} frames. CPU time a frame: "
        f"inspector {median_ms:.1f} ms (median; 99th percentile {slowest_ms:.1f} ms), tracker {track_ms:.1f} ms (mean)."
    )


if __name__ == "__main__":
    main()
