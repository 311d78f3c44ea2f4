"""The benchmark's one picture."""

# mypy: disable-error-code="import-untyped,import-not-found"

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

STYLES = [("#0072b2", "o"), ("#d55e00", "s"), ("#666666", "^"), ("#009e73", "D")]


def draw(path: Path, sizes: list[float], panels: dict[str, dict[str, list[float]]]) -> None:
    """`panels` maps a title to each method's share at each size."""
    figure = Figure(figsize=(8, 3.6), layout="constrained")
    for number, (title, methods) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(1, len(panels), number, title=title, ylim=(0, 100))
        for (method, shares), (colour, marker) in zip(methods.items(), STYLES, strict=False):
            points = [100 * size for size in sizes], [100 * share for share in shares]
            axes.plot(*points, color=colour, marker=marker, label=method if number == 1 else None)
        axes.set(xlabel="Size of the entries afterwards (%)", ylabel="Kept (%)", xticks=[100 * s for s in sizes])
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=len(STYLES), frameon=False)
    with rc_context({"svg.hashsalt": "retention", "svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None} if path.suffix == ".svg" else None)
