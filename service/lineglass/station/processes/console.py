from lineglass.station.node import Node


def main(node: Node) -> None:
    node.report(True)
    for _ in node.letters():
        pass
