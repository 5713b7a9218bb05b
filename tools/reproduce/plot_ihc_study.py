"""Draws the mean F-scores that ihc_study prints: ihc_study DIR | plot_ihc_study.py OUT.png"""

import sys

import matplotlib.pyplot as plt

MEMORIES = [20, 40, 60, 80, 100]


def main() -> None:
    # Titles and tables alternate, separated by blank lines.
    blocks = sys.stdin.read().strip().split("\n\n")
    means = [(t, b) for t, b in zip(blocks[::2], blocks[1::2], strict=True) if t.startswith("Mean")]
    figure, axes = plt.subplots(1, len(means), figsize=(9, 3.6), layout="constrained")
    for axis, (title, table) in zip(axes, means, strict=True):
        for row in table.splitlines()[2:]:
            name, *cells = row.strip("| ").split(" | ")
            axis.plot(MEMORIES, [float(cell) for cell in cells], marker="o", label=name)
        axis.set(title=title.removesuffix(", by memory"), xticks=MEMORIES)
        axis.set_xlabel("memory, % of the training rows")
        axis.grid(alpha=0.3)
    axes[-1].legend()
    figure.savefig(sys.argv[1], dpi=90)


if __name__ == "__main__":
    main()
