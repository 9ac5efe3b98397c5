"""The drawing of an allele-specific experiment."""

from matplotlib.axes import Axes
from matplotlib.patches import Ellipse

from analysis.plots import style


def cross(ax: Axes) -> None:
    """Two inbred strains, a cell of their hybrid, and its reads sorted by a SNP."""
    ax.set(xlim=(0, 10), ylim=(0, 7))
    ax.set_axis_off()
    arrow = {"arrowstyle": "->", "color": style.BLACK, "linewidth": 0.8}

    def genome(x: float, y: float, colors: tuple[str, str], label: str) -> None:
        ax.add_patch(Ellipse((x, y), 2.0, 1.5, fill=False, edgecolor=style.BLACK))
        for offset, color in zip((0.2, -0.2), colors, strict=True):
            ax.plot([x - 0.55, x + 0.55], [y + offset] * 2, color=color, linewidth=3)
        ax.text(x, y + 0.9 if y > 4 else y - 1.25, label, ha="center")

    genome(1.1, 5.4, (style.ORANGE, style.ORANGE), "Strain A")
    genome(4.1, 5.4, (style.TEAL, style.TEAL), "Strain B")
    genome(2.6, 2.2, (style.ORANGE, style.TEAL), "One hybrid cell")
    ax.text(2.6, 5.4, "×", ha="center", va="center", fontsize=12)
    ax.annotate("", (2.6, 3.1), (2.6, 4.8), arrowprops=arrow)
    ax.annotate("", (5.9, 2.9), (3.8, 2.3), arrowprops=arrow)
    for row, (start, base) in enumerate([(6.3, "A"), (6.9, "A"), (7.4, "A"), (6.6, "G"), (7.2, "G")]):
        y, color = 4.6 - 0.65 * row, style.ORANGE if base == "A" else style.TEAL
        ax.plot([start, start + 2], [y, y], color=color, linewidth=2)
        ax.text(7.9, y, base, ha="center", va="center", bbox={"color": "white", "pad": 0.8})
    ax.text(7.9, 5.3, "Reads over a SNP", ha="center")
