"""The judge's process: it feeds messages and the clock to the judge, and sends its decisions on."""

import time

from lineglass.station.belt_judge import BeltJudge
from lineglass.station.judge import Judge, PairingJudge
from lineglass.station.messages import End, Finished
from lineglass.station.node import BEAT_S, SUPERVISOR, Node
from lineglass.station.settings import Station


def make_judge(station: Station) -> Judge:
    if station.belt:
        return BeltJudge(station.belt)
    return PairingJudge(station.timing.pairing_ms / 1000) if station.pairs_by_time else Judge()


def main(node: Node) -> None:
    judge, ending = make_judge(node.station), False
    node.report(True)
    while not node.stopping:
        node.came_round()
        if letter := node.next_letter(min(BEAT_S, judge.next_due_s - time.monotonic() + 0.0005)):
            judge.hear(letter.message)
            ending |= isinstance(letter.message, End)
        for decision in judge.decide(time.monotonic()):
            node.send(SUPERVISOR, decision)
        if ending and judge.idle:
            ending = False
            for message in (*judge.finish(), Finished()):
                node.send(SUPERVISOR, message)
