"""A worker process on the station's own host."""

import importlib

import zmq

from lineglass.station import wire
from lineglass.station.node import DESK, Node
from lineglass.station.result import STARTING
from lineglass.station.worker import Worker


def main(node: Node) -> None:
    importlib.import_module("lineglass.compiled")  # the slow import, while the camera starts
    worker, desk, address = Worker(node.secret), None, None
    while not node.stopping:
        node.came_round()
        node.next_letter(0 if desk else 0.1)
        if node.addresses.get(DESK) != address:
            if desk:
                desk.close()
            desk, address = None, node.addresses.get(DESK)
            if address:
                desk = wire.make_socket(zmq.DEALER)
                desk.connect(address)
        if desk:
            worker.step(desk)
        node.counts["inspected"] = worker.inspected
        node.report(worker.ready, "" if worker.ready else STARTING)
