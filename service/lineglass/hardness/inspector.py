"""The hardness inspector: from an image and a recipe to findings."""

from lineglass.hardness.measure import measure_indentations, warm_up
from lineglass.hardness.reading import HardnessFindings, read_indentations
from lineglass.hardness.recipe import HardnessRecipe
from lineglass_drivers.frame import Image

__all__ = ["HardnessFindings", "HardnessInspector"]


class HardnessInspector:
    """Reads the recipe's files once, when it is made."""

    def __init__(self, recipe: HardnessRecipe | None = None) -> None:
        self.recipe = (recipe or HardnessRecipe()).resolved()

    def warm_up(self) -> None:
        """Compile or load the kernels, so that the first image takes no longer than the rest."""
        warm_up()

    def inspect(self, image: Image, source: str = "") -> HardnessFindings:
        """Measure and judge one image. `source` is its file's name, which may tell the objective and load."""
        conditions = self.recipe.conditions(source, (image.shape[1], image.shape[0]))
        return self.recipe.judge(read_indentations(measure_indentations(image), conditions), conditions)
