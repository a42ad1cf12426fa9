from typing import Annotated

from typer import Option

from lineglass.cli import options as o

PARTS_A_SECOND = 2


def command(
    parts: Annotated[int | None, Option(min=1, help="Stop after this many parts at each station.")] = None,
    as_json: o.Json = False,
) -> None:
    """Run a hardness station and a conveyor station on simulated cameras.

    In a terminal it runs until Ctrl-C. Otherwise it stops after 20 parts at each station.
    """
    import sys
    import tempfile

    from lineglass.cli.output import Printer
    from lineglass.cli.stations import load_recipes, run_until_stopped
    from lineglass.examples import example_station
    from lineglass.ports import free_port
    from lineglass.station.station_file import read_station
    from lineglass.station.supervisor import Supervisor
    from lineglass.validation import amended

    parts = parts or (None if sys.stdout.isatty() else 20)
    with tempfile.TemporaryDirectory(prefix="lineglass-demo-") as folder:
        supervisors = []
        for name in ("microscope", "conveyor"):
            station = read_station(example_station(name))
            publisher_port = free_port(int(station.publisher.endpoint.rpartition(":")[2]))
            station = amended(
                station,
                workers=1,
                camera=amended(station.camera, fps=PARTS_A_SECOND, frames=parts),
                publisher={"endpoint": f"tcp://127.0.0.1:{publisher_port}"},
                history={"folder": f"{folder}/{name}"},
            )
            supervisors.append(Supervisor(station, load_recipes(station)))
        printer = Printer(as_json=as_json)
        run_until_stopped(supervisors, printer.show)
        printer.finish()
