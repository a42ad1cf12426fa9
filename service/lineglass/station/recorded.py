"""What a recording says of its own run, to set beside its replay."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path

from pydantic import ValidationError

from lineglass.defects.tracking import BeltSettings
from lineglass.findings import Findings
from lineglass.judgement import Judgement, Record
from lineglass.recipe import LoadedRecipe, Recipe
from lineglass_drivers.errors import InputError
from lineglass_drivers.reasons import Reason
from lineglass_drivers.recording.entries import RecordedFrame, RecordedRecipe, RecordedResult
from lineglass_drivers.recording.reader import read_recording

MISHAPS = (Reason.LATE, Reason.LOST, Reason.UNPAIRED)  # no recipe would have changed these
BELT_SLACK_FRAMES = 3  # another recipe may see a part cross the line a little earlier or later


class Heading(Record):
    """Goes into a recording ahead of the frames that it applies to."""

    station: str
    run: str
    recipe: Recipe
    belt: BeltSettings | None


class Verdict(Judgement):
    """The fields of a recorded result that its replay needs."""

    run: str
    part_id: int
    source: str
    recipe_hash: str
    frame: int | None = None
    crossing_frame: int | None = None


@dataclass(frozen=True)
class Replayed:
    findings: Findings
    recorded: Verdict | None
    inspected: bool = True


class Recorded:
    def __init__(self, path: Path) -> None:
        self.heading: Heading | None = None
        self.recipes: dict[str, LoadedRecipe] = {}
        self.recipe_changes: dict[int, str] = {}
        """The hash of the recipe that applies from each place in the order of frames."""
        places: dict[tuple[str, int | None], int] = {}
        verdicts: list[Verdict] = []
        frames = 0
        try:
            for entry in read_recording(path, pixels=False):
                match entry:
                    case RecordedRecipe():
                        self.heading = Heading.model_validate_json(entry.recipe_json)
                        loaded = LoadedRecipe(self.heading.recipe, entry.model)
                        if loaded.hash != next(reversed(self.recipe_changes.values()), None):
                            self.recipes[loaded.hash], self.recipe_changes[frames] = loaded, loaded.hash
                    case RecordedFrame():
                        places[self.heading.run if self.heading else "", entry.number] = frames
                        frames += 1
                    case RecordedResult():
                        verdicts.append(Verdict.model_validate_json(entry.result_json))
        except ValidationError as error:
            raise InputError(f"{path}: holds a recipe or result that this Lineglass cannot read: {error}") from None
        if not frames:
            raise InputError(f"{path}: holds no frames")
        self._slack = BELT_SLACK_FRAMES if self.heading and self.heading.belt else 0
        placed = [(places.get((v.run, v.frame if v.crossing_frame is None else v.crossing_frame)), v) for v in verdicts]
        # A triggered part may have overtaken a free frame. Parts with no frame keep their turns.
        by_frame = iter(sorted((pair for pair in placed if pair[0] is not None), key=itemgetter(0)))
        self._verdicts = deque(pair if pair[0] is None else next(by_frame) for pair in placed)

    def match(self, place: int, findings: Findings, recipe_hash: str) -> Iterator[Replayed]:
        """Yield the recorded parts up to the frame at `place`, and then that frame's own."""
        yield from self.rest(before=place - self._slack)
        if not self._verdicts or (self._verdicts[0][0] or 0) > place + self._slack:
            yield Replayed(findings, None)
            return
        then = self._verdicts.popleft()[1]
        if then.reason in MISHAPS or (
            then.reason in (Reason.FAILED, Reason.UNSEEN) and then.recipe_hash == recipe_hash
        ):
            findings = findings.model_copy(update={"reason": then.reason, "detail": then.detail})
        yield Replayed(findings, then)

    def rest(self, before: float = float("inf")) -> Iterator[Replayed]:
        """Yield the recorded parts that the replay does not show: those with no frame, above all."""
        while self._verdicts and ((place := self._verdicts[0][0]) is None or place < before):
            then = self._verdicts.popleft()[1]
            if then.reason.code >= Reason.LATE.code:
                findings = Findings(source=then.source, reason=then.reason, detail=then.detail)
            else:
                findings = Findings(
                    source=then.source, reason=Reason.LOST, detail="the recording does not show this part"
                )
            yield Replayed(findings, then, inspected=False)
