"""The station in Prometheus's terms."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, Histogram
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from lineglass import __version__
from lineglass.console.board import Board
from lineglass.station.result import Result
from lineglass.station.settings import Station
from lineglass_drivers.reasons import Reason

LATENCY_BUCKETS_S = (0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5)


class Metrics(Collector):
    def __init__(self, station: Station, board: Board) -> None:
        self._station, self._board = station, board
        self.registry = CollectorRegistry()
        self.registry.register(self)
        self._results = Counter("lineglass_results", "Parts judged.", ["verdict", "reason", "origin"], registry=None)
        self._latency = Histogram(
            "lineglass_latency_seconds", "From a frame to its verdict.", buckets=LATENCY_BUCKETS_S, registry=None
        )
        for reason in Reason:  # a series that appears only at its first event has no rate
            self._results.labels(reason.verdict, reason, station.camera.origin)

    def add_result(self, result: Result) -> None:
        self._results.labels(result.verdict, result.reason, result.origin).inc()
        self._latency.observe(result.latency_ms / 1000)

    def collect(self) -> Iterator[Metric]:
        yield from (*self._results.collect(), *self._latency.collect())
        info = GaugeMetricFamily("lineglass_info", "Always 1.", labels=["station", "origin", "version"])
        info.add_metric([self._station.name, self._station.camera.origin, __version__], 1)
        status = self._board.status
        yield info
        yield GaugeMetricFamily("lineglass_ready", "Whether the station can inspect.", bool(status and status.ready))
        if status is None:
            return
        yield GaugeMetricFamily("lineglass_alarm", "Whether a run of rejects has raised the alarm.", status.alarm)
        yield GaugeMetricFamily("lineglass_recipe", "The active recipe's number.", status.recipe_number)
        ready = GaugeMetricFamily("lineglass_process_ready", "Whether it can do its job.", labels=["process"])
        restarts = CounterMetricFamily("lineglass_process_restarts", "Starts after the first.", labels=["process"])
        counts = GaugeMetricFamily("lineglass_process_count", "A count that it keeps.", labels=["process", "of"])
        for name, health in status.processes.items():
            ready.add_metric([name], health.ready)
            restarts.add_metric([name], health.restarts)
            for what, count in health.counts.items():
                counts.add_metric([name, what], count)
        yield from (ready, restarts, counts)
