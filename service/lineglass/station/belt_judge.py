"""The judge of a free-running belt: frames go in order to the tracker, and parts come out."""

from collections.abc import Iterable

from lineglass.defects.tracking import BeltSettings, TrackedPart, Tracker
from lineglass.findings import Findings
from lineglass.station.judge import Judge
from lineglass.station.messages import Decision, Taken

REMEMBERED_FRAMES = 4096  # for naming the source of a part's evidence


class BeltJudge(Judge):
    def __init__(self, settings: BeltSettings) -> None:
        super().__init__()
        self._tracker = Tracker(settings)
        self._last: Taken | None = None
        self._inspections: dict[int, Findings] = {}

    def decide(self, now_s: float) -> list[Decision]:
        decisions = []
        for frame in super().decide(now_s):
            if (taken := frame.taken) is None:  # a trigger, which a belt refuses
                decisions.append(frame)
                continue
            self._last, self._inspections[taken.frame] = taken, frame.findings
            if len(self._inspections) > REMEMBERED_FRAMES:
                del self._inspections[next(iter(self._inspections))]
            if frame.views is None or taken.size is None:
                decisions += self._decisions(self._tracker.gap(taken.frame, taken.scene_s), frame.findings.error)
            else:
                decisions += self._decisions(self._tracker.update(taken.frame, taken.scene_s, taken.size, frame.views))
        return decisions

    def finish(self) -> list[Decision]:
        return self._decisions(self._tracker.finish())

    def _decisions(self, parts: Iterable[TrackedPart], error: str | None = None) -> list[Decision]:
        decisions = []
        for part in parts:
            assert self._last is not None
            evidence = self._inspections.get(part.frame_number) or self._inspections[self._last.frame]
            fields = {"reason": part.reason, "detail": part.detail, "score": part.score, "regions": part.regions}
            decisions.append(
                Decision(
                    findings=evidence.model_copy(update={**fields, "error": error}),
                    taken=self._last,
                    evidence_frame=part.frame_number,
                    position=part.position,
                    view_count=part.views,
                )
            )
        return decisions
