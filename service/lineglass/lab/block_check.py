"""Check a tester against a reference block, and keep a log of the checks."""

import statistics
from collections.abc import Sequence
from datetime import datetime
from operator import attrgetter
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from lineglass.findings import Findings
from lineglass.hardness.calibration import ReferenceBlock
from lineglass.lab.results import Tally, counted_readings, numbered_lines, tally
from lineglass_drivers.errors import InputError

Outcome = Literal["passed", "failed", "incomplete"]


class BlockCheck(Tally):
    version: Literal[1] = 1
    time: datetime
    block: ReferenceBlock
    calibrations: list[str]
    readings_hv: list[float]
    mean_hv: float
    bias_hv: float
    """The mean less the certified hardness."""
    bias_percent: float
    repeatability_hv: float
    """The highest reading less the lowest."""
    repeatability_percent: float
    """Of the mean."""
    outcome: Outcome
    """`incomplete` where no limit is broken, but a limit or a reading is missing."""
    notes: list[str]


def check_block(results: Sequence[Findings], block: ReferenceBlock, time: datetime) -> BlockCheck:
    """Hold the bias and repeatability of readings on a block against the user's limits."""
    counted = tally(results)
    values = [hv for result in results if (hv := result.hv) is not None]
    if not values:
        why = f": {counted.left_out[0].source}: {counted.left_out[0].why}" if results else ""
        raise InputError(f"no reading has an HV to check{why}")
    if block.load and block.load != counted.load:
        raise InputError(f"the block is certified at {block.load}, and the readings are at {counted.load}")

    mean, spread = statistics.fmean(values), max(values) - min(values)
    bias_percent, repeatability_percent = 100 * (mean - block.hv) / block.hv, 100 * spread / mean
    limits = {
        "bias": (abs(bias_percent), block.max_bias_percent),
        "repeatability": (repeatability_percent, block.max_repeatability_percent),
    }
    broken = [
        f"the {name} of {value:.2f}% is over its limit of {limit:g}%"
        for name, (value, limit) in limits.items()
        if limit and round(value, 9) > limit
    ]
    missing = [f"no limit is set for {name}" for name, (_, limit) in limits.items() if limit is None]
    if len(values) < block.min_readings:
        missing.append(f"{block.min_readings} readings are needed, and {len(values)} count")
    if counted.left_out:
        missing.append(f"{len(counted.left_out)} of {len(results)} readings are left out")
    return BlockCheck(
        **dict(counted),
        time=time,
        block=block,
        calibrations=sorted({reading.calibration for reading in counted_readings(results) if reading.calibration}),
        readings_hv=values,
        mean_hv=mean,
        bias_hv=mean - block.hv,
        bias_percent=bias_percent,
        repeatability_hv=spread,
        repeatability_percent=repeatability_percent,
        outcome="failed" if broken else "incomplete" if missing else "passed",
        notes=broken + missing,
    )


def read_checks(log: Path) -> list[BlockCheck]:
    """The checks in a log, oldest first; none if it does not exist yet."""
    if not log.exists():
        return []
    checks = []
    with log.open(encoding="utf-8-sig") as file:
        for number, line in numbered_lines(file, str(log)):
            try:
                checks.append(BlockCheck.model_validate_json(line))
            except ValidationError as error:
                raise InputError(f"{log}, line {number}: not a version 1 block check") from error
    return checks


def log_check(log: Path, check: BlockCheck) -> list[BlockCheck]:
    """Add a check to a log of JSON lines, unless it is there already. Returns its `history_up_to`."""
    logged = read_checks(log)
    if (check := as_logged(check, logged)) not in logged:
        unfinished_line = logged and not log.read_bytes().endswith(b"\n")
        with log.open("a", encoding="utf-8") as file:
            file.write("\n" * bool(unfinished_line) + check.model_dump_json() + "\n")
    return history_up_to(check, logged)


def as_logged(check: BlockCheck, logged: Sequence[BlockCheck]) -> BlockCheck:
    """The same images, measured again later, are no new check: they keep the time of their first."""
    return next((one for one in logged if one == check.model_copy(update={"time": one.time})), check)


def history_up_to(check: BlockCheck, logged: Sequence[BlockCheck]) -> list[BlockCheck]:
    """The earlier checks of the same block at the same load, oldest first, and then this one."""
    identity = attrgetter("block.name", "block.hv", "load")
    earlier = [one for one in logged if identity(one) == identity(check) and one.time <= check.time and one != check]
    return [*sorted(earlier, key=attrgetter("time")), check]
