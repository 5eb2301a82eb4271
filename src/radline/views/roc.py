"""ROC curves as a picture."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from radline.metrics.classification import Floats, auc

_COLUMNS = 5


def draw_roc(path: Path, classes: Sequence[str], truth: Floats, chances: Floats) -> None:
    areas = auc(truth, chances)
    drawn = np.flatnonzero(~np.isnan(areas)).tolist()
    rows, columns = math.ceil(len(drawn) / _COLUMNS), min(_COLUMNS, len(drawn))
    figure = Figure(figsize=(2.4 * columns + 0.6, 2.5 * rows + 0.4), layout="constrained")
    for number, at in enumerate(drawn, 1):
        thresholds = np.append(np.inf, np.unique(chances[:, at])[::-1])
        alarms, hits = (
            1 - np.searchsorted(group, thresholds) / len(group)
            for group in (np.sort(chances[truth[:, at] == value, at]) for value in (0, 1))
        )
        axes = figure.add_subplot(rows, columns, number, xlim=(0, 1), ylim=(0, 1), aspect=1)
        axes.plot([0, 1], [0, 1], color="0.8", linewidth=1)
        axes.plot(alarms, hits)
        axes.set_title(f"{classes[at]}\nAUC {areas[at]:.2f}", fontsize=10, parse_math=False)
    figure.supxlabel("1 - specificity")
    figure.supylabel("Sensitivity")
    figure.savefig(path, format="png", dpi=110)
