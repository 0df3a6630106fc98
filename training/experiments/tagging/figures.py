"""Learning curves of an experiment."""

from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from corpus.experiments.trials import Trial, by_cell, mean_curve

_STYLES = list(zip(("#000000", "#d55e00", "#0072b2", "#009e73"), ("-", "--", "-.", ":"), strict=True))


def plot_curves(trials: Sequence[Trial], path: Path) -> None:
    """Plot dev word accuracy by epoch, for each seed and on average, in a panel per dataset and model."""
    trained = [trial for trial in trials if trial.curve]
    rows, columns, tasks = (
        list(dict.fromkeys(t.cell[key] for t in trained)) for key in ("data", "model", "aux")
    )
    styles = dict(zip(tasks, cycle(_STYLES), strict=False))
    with rc_context({"text.parse_math": False}):
        figure = Figure(figsize=(4 * len(columns), 3 * len(rows)), layout="constrained")
        panels = figure.subplots(len(rows), len(columns), squeeze=False, sharey="row")
        for members in by_cell(trained).values():
            data, model, aux = members[0].cell.values()
            panel, (colour, dashes) = panels[rows.index(data), columns.index(model)], styles[aux]
            for trial in members if len(members) > 1 else ():
                epochs, scores = ([row[key] for row in trial.curve] for key in ("epoch", "W.Acc"))
                panel.plot(epochs, scores, color=colour, alpha=0.2, linewidth=0.8)
            mean = mean_curve(members, "W.Acc")
            panel.plot(range(1, len(mean) + 1), mean, dashes, color=colour, marker=".", label=aux)
            panel.set(title=f"{data}, {model}", xlabel="epoch", ylabel="dev W.Acc")
            panel.xaxis.set_major_locator(MaxNLocator(integer=True))
            panel.legend(title="auxiliary task", fontsize="small", title_fontsize="small")
        figure.savefig(path, dpi=120)
