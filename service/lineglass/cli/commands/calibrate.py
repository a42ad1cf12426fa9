from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lineglass.cli import options as o
from lineglass_drivers.errors import InputError


def command(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Images taken through the objective.")],
    objective: Annotated[str, Option(help="The objective's name, such as 40x.")],
    output: Annotated[Path, Option(metavar="FILE", help="The calibration file to add it to.")] = Path(
        "calibration.json"
    ),
    division_um: Annotated[float | None, Option(min=0.01, help="Stage micrometer: its finest division.")] = None,
    length_um: Annotated[float | None, Option(min=0.01, help="Known length: how long it is.")] = None,
    length_px: Annotated[float | None, Option(min=10, help="Known length: the pixels it covers along a row.")] = None,
    length_y_px: Annotated[float | None, Option(min=10, help="Known length: down a column, if that differs.")] = None,
    block_hv: Annotated[float | None, Option(min=1, help="Reference block: its hardness at --load.")] = None,
    block_diagonal_um: Annotated[float | None, Option(min=1, help="Reference block: a certified diagonal.")] = None,
    load: o.Load = None,
    as_json: o.Json = False,
) -> None:
    """Find and store an objective's scale.

    Use a stage micrometer, a known length or a reference block.
    """
    import json

    from lineglass.cli import lab
    from lineglass.hardness import calibrate
    from lineglass.hardness.calibration import store_calibration
    from lineglass.hardness.loads import parse_load
    from lineglass_drivers.images import find_images, read_image

    if not objective.strip():
        raise InputError("--objective needs a name")
    if sum(map(bool, (division_um, length_um, block_hv, block_diagonal_um))) != 1:
        raise InputError("give one of --division-um, --length-um, --block-hv and --block-diagonal-um")
    if bool(length_um) != bool(length_px) or (length_y_px and not length_px) or bool(block_hv) != bool(load):
        raise InputError("--length-um goes with --length-px, and --block-hv with --load")

    images, today = ((str(file), read_image(file)) for file in find_images(paths)), lab.now().date()
    if division_um:
        calibration, basis = calibrate.from_micrometer(images, division_um, today)
    elif length_um and length_px:
        calibration, basis = calibrate.from_length(images, length_um, (length_px, length_y_px or length_px), today)
    else:
        diagonal_um = block_diagonal_um or parse_load(load or "").diagonal_um(block_hv or 0)
        calibration, basis = calibrate.from_block(images, diagonal_um, today)
    previous = store_calibration(output, objective.strip(), calibration)

    if as_json:
        print(json.dumps({"objective": objective.strip(), **calibration.model_dump(mode="json"), "basis": basis}))
        return
    (width, height), x, y = calibration.image_size, calibration.um_per_px_x, calibration.um_per_px_y
    figures = {
        "Objective": objective,
        "From": f"{calibration.method}: {basis}",
        "Scale": f"{x:.5g} µm/px in x, {y:.5g} in y, ± {calibration.relative_uncertainty:.2%}",
        "Field": f"{width * x:.1f} x {height * y:.1f} µm, {width} x {height} px",
        "Stored in": str(output),
    }
    if previous:
        figures["Change"] = (
            f"{x / previous.um_per_px_x - 1:+.2%} in x, {y / previous.um_per_px_y - 1:+.2%} in y, since {previous.date}"
        )
    lab.show_figures(figures)
