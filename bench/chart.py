"""Draws the table that search.py saved with --json. Needs Matplotlib."""

import argparse
import json
from pathlib import Path

from matplotlib import pyplot


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("picture", type=Path)
    parser.add_argument("hardware", help="named in the title")
    given = parser.parse_args()
    table = json.loads(given.table.read_text())
    figure, axes = pyplot.subplots(figsize=(10, 5), layout="constrained")
    for name, values in table["ms"].items():
        ours = name.startswith("lumafuse")
        axes.plot(
            table["sides"],
            values,
            "o-" if ours else "s--",
            linewidth=2.5 if ours else 1.2,
            label=name,
        )
    axes.set(xscale="log", yscale="log", xlabel="template side (px)", ylabel="ms a frame")
    axes.set_title(f"Searching a 1080p frame: {given.hardware}")
    axes.set_xticks(table["sides"], map(str, table["sides"]))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(given.picture, dpi=90)


if __name__ == "__main__":
    main()
