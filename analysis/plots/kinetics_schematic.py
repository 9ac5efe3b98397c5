"""The drawing of the model of transcription and sequencing (Fig. 2a)."""

from matplotlib.axes import Axes

from analysis.plots import style

_U, _S = 0.74, 0.14  # the heights of the unspliced and spliced rows
_NODES = {
    "gene": (0.04, _U, "gene", "white"),
    "u": (0.29, _U, "unspliced RNA", style.YELLOW),
    "s": (0.29, _S, "spliced RNA", style.LIGHT_TEAL),
    "gone": (0.04, _S, "∅", "white"),
    "cdna_u": (0.64, _U, "cDNA", style.YELLOW),
    "cdna_s": (0.64, _S, "cDNA", style.LIGHT_TEAL),
    "umi_u": (0.92, _U, "unspliced UMIs", style.YELLOW),
    "umi_s": (0.92, _S, "spliced UMIs", style.LIGHT_TEAL),
}
_ARROWS = (
    ("gene", "u", "bursts at rate $k$,\nof mean size $b$"),
    ("u", "s", r"splicing, $\beta$"),
    ("s", "gone", r"degradation, $\gamma$"),
    ("u", "cdna_u", "Poisson($D_u$),\n$D_u$ ∝ gene length"),
    ("s", "cdna_s", "Poisson($D_s$)"),
    ("cdna_u", "umi_u", "Bernoulli($p_u$)"),
    ("cdna_s", "umi_s", "Bernoulli($p_s$)"),
)


def schematic(ax: Axes) -> None:
    """Draw the model on a wide, low Axes. The length-dependent step is red."""
    ax.set_axis_off()
    ax.set(xlim=(0, 1), ylim=(0, 1.2))
    boxes = {}
    for name, (x, y, text, color) in _NODES.items():
        frame = {"boxstyle": "round,pad=0.4", "facecolor": color, "edgecolor": style.GREY}
        boxes[name] = ax.text(x, y, text, ha="center", va="center", bbox=frame).get_bbox_patch()
    for start, end, text in _ARROWS:
        (x0, y0), (x1, y1) = _NODES[start][:2], _NODES[end][:2]
        color = "#c0392b" if end == "cdna_u" else style.BLACK
        arrow = {"arrowstyle": "-|>", "color": color, "patchA": boxes[start], "patchB": boxes[end]}
        ax.annotate("", (x1, y1), (x0, y0), arrowprops=arrow)
        if x0 == x1:
            ax.text(x0 + 0.01, (y0 + y1) / 2, text, va="center", fontsize=7)
        else:
            middle = (x0 + x1) / 2 + (0.02 if end.startswith("cdna") else -0.02)
            ax.text(middle, y0 + 0.04, text, ha="center", va="bottom", fontsize=7, color=color)
    for x, stage in ((0.17, "living cell"), (0.485, "library construction"), (0.76, "sequencing")):
        ax.text(x, 1.13, stage, ha="center", va="center", color=style.GREY, style="italic")
    ax.text(
        0.76,
        (_U + _S) / 2,
        r"only $\lambda = Dp$ is seen:  $\lambda_u = C_u L$,  $\lambda_s$ constant",
        ha="center",
        va="center",
        fontsize=7,
    )
