"""Compares the JSON of frit-benchmark with that of time_pytorch.py: a Markdown table, and a chart.
Every figure is Frit's time over PyTorch's best, so that below 1 Frit is faster."""

import argparse
import json
from pathlib import Path
from statistics import geometric_mean

import matplotlib.pyplot as pyplot

PYTORCH_MODES = ("eager_us", "graph_us", "compiled_us")
BAR_GROUP_HEIGHT = 0.8

Times = dict[str, float]  # Microseconds by workload.


def read_pytorch(path: Path) -> Times:
    workloads = json.loads(path.read_text())["workloads"]
    return {
        name: min(times[mode] for mode in PYTORCH_MODES if mode in times)
        for name, times in workloads.items()
        if times
    }


def read_frit(paths: list[Path]) -> dict[str, Times]:
    """By API. A workload that failed its check has no time."""
    apis: dict[str, Times] = {}
    for path in paths:
        report = json.loads(path.read_text())
        timed = (row for row in report["workloads"] if row["fused"] and "median_us" in row)
        apis.setdefault(report["api"], {}).update({row["name"]: row["median_us"] for row in timed})
    return apis


def ratios(times: Times, pytorch: Times) -> Times:
    return {name: times[name] / pytorch[name] for name in pytorch if name in times}


def print_table(apis: dict[str, Times], pytorch: Times) -> None:
    names = {name for times in apis.values() for name in times}
    best = {name: min(times[name] for times in apis.values() if name in times) for name in names}
    columns = {**apis, "Better API": best}
    print("| Workload | PyTorch, µs |", *(f"{title}, µs (ratio) |" for title in columns))
    print("|---|" + "---:|" * (len(columns) + 1))
    for name, reference in pytorch.items():
        cells = (
            f"{times[name]:,.1f} ({times[name] / reference:.2f}) |" if name in times else "none |"
            for times in columns.values()
        )
        print(f"| `{name}` | {reference:,.1f} |", *cells)
    compared = (ratios(times, pytorch).values() for times in columns.values())
    means = (f"{geometric_mean(row):.2f} of {len(row)} |" if row else "none |" for row in compared)
    print("| Geometric mean | |", *means)


def draw_chart(apis: dict[str, Times], pytorch: Times, path: Path) -> None:
    names = list(pytorch)
    figure, axes = pyplot.subplots(figsize=(8, 1.5 + 0.35 * len(names)), layout="constrained")
    height = BAR_GROUP_HEIGHT / len(apis)
    for index, (api, times) in enumerate(apis.items()):
        values = ratios(times, pytorch)
        shift = (index - (len(apis) - 1) / 2) * height
        places = [names.index(name) + shift for name in values]
        bars = axes.barh(places, list(values.values()), height, label=api)
        axes.bar_label(bars, fmt="%.2f", padding=2, fontsize=7)
    axes.axvline(1, color="black", linewidth=1, label="PyTorch's best")
    axes.set_yticks(range(len(names)), names)
    axes.invert_yaxis()
    axes.set_xlabel("Time over PyTorch's best (shorter is faster)")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper right", ncols=len(apis) + 1, frameon=False)
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pytorch", type=Path)
    parser.add_argument("frit", type=Path, nargs="+")
    parser.add_argument("--chart", type=Path, help="an .svg or .png file to write")
    arguments = parser.parse_args()
    apis, pytorch = read_frit(arguments.frit), read_pytorch(arguments.pytorch)
    print_table(apis, pytorch)
    if arguments.chart:
        draw_chart(apis, pytorch, arguments.chart)


if __name__ == "__main__":
    main()
