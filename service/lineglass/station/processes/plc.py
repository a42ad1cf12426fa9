"""The PLC link's process."""

import time

from lineglass.station.messages import Condition, Post, Request, SelectRecipe, Stop
from lineglass.station.node import SUPERVISOR, Node
from lineglass.station.wire import Letter
from lineglass_drivers.plc.link import LinkStatus, PlcLink
from lineglass_drivers.reasons import Reason

LAST_ACKNOWLEDGE_S = 3.0  # how long a finished replay waits for the PLC to take each remaining result


def main(node: Node) -> None:
    station, key = node.station, node.plan.key
    assert station.plc is not None

    def on_trigger(ticket: int, part_id: int, at_s: float) -> None:
        node.send(SUPERVISOR, Request(at_s=at_s, part_id=part_id, asker=(key, ticket)))

    def on_recipe_wanted(number: int) -> None:
        node.send(SUPERVISOR, SelectRecipe(number=number))

    with PlcLink(
        station.plc,
        deadline_s=station.timing.deadline_ms / 1000,
        simulated=station.camera.origin in ("replay", "simulated"),
        on_trigger=on_trigger,
        on_recipe_wanted=on_recipe_wanted,
    ) as link:
        for letter in node.letters():
            match letter:
                case Letter(Post() as post) if post.asker is None or post.asker[0] == key:
                    late = post.reason is Reason.OK and time.monotonic() > post.expires_s
                    link.post(
                        post.part_id, Reason.LATE if late else post.reason, post.value, post.asker and post.asker[1]
                    )
                case Letter(Condition() as condition):
                    link.judge_alive() if condition.judge_alive else link.judge_lost()
                    link.set_station(condition.ready, condition.fault, condition.recipe_number, condition.alarm)
                case Letter(Stop(finished=True)):
                    _await_acknowledges(link)
            status = link.status()
            flags = {"connected": status.connected, "armed": status.armed, "overrun": status.overrun}
            node.counts.update(
                {name: int(flag) for name, flag in flags.items()}, waiting=status.waiting, dropped=status.dropped
            )
            node.report(True, _trouble(status))


def _trouble(status: LinkStatus) -> str:
    if status.overrun:
        return "overrun: the PLC is not acknowledging, and gets no new result until it arms the link again"
    if status.dropped and not status.armed:
        return status.problem or "the PLC has not armed the link, so it gets no results"
    return status.problem or ""


def _await_acknowledges(link: PlcLink) -> None:
    waiting = None
    while (status := link.status()).connected and status.waiting != waiting:
        waiting, until_s = status.waiting, time.monotonic() + LAST_ACKNOWLEDGE_S
        while time.monotonic() < until_s and not link.drain(0.1):
            link.judge_alive()
