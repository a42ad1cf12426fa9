"""The defect inspector's accuracy, recursion and speed: python -m tests.benchmarks.defects [SET...]"""

import sys

from tests.benchmarks.defect_recursion import print_recursion
from tests.benchmarks.defect_sets import REAL, SETS, print_table, score_of, teaching_of
from tests.benchmarks.defect_speed import print_speed
from tests.defects.products import PRODUCTS


def interval(rate):
    return f"{rate.value:.1%} ({rate.low:.0%} to {rate.high:.0%})"


def print_accuracy(names):
    held_out, checked = [], []
    for name in names:
        teaching, seconds = teaching_of(name)
        rates = teaching.detection, teaching.false_rejects
        held_out.append([name, *(rate.total for rate in rates), *map(interval, rates), f"{seconds:.0f} s"])
        checked.append([name, *score_of(name, teaching.model)])
    print_table("Cross-validated by part", "Set|Defective|Good|Detection|False rejects|Teaching time", held_out)
    print_table("On other parts", "Set|Defective|Good|Detection|False rejects|AUROC", checked)


def main():
    if not REAL:
        print("Skipped: needs the real images and the scorer in ../shared.")
        return
    names = sys.argv[1:] or SETS
    print_accuracy(names)
    print_recursion([name for name in names if name in ("tiles", "screws", "fillets")])
    print_speed([name for name in names if name not in PRODUCTS])


if __name__ == "__main__":
    main()
