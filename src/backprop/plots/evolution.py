"""A genetic search: each generation's best choice of inputs, and its error."""

from collections import Counter

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from backprop.plots.canvas import BLUE, canvas, plain, tidy
from backprop.tasks.genetic import Evolution

MOST_NAMES = 50


def evolution_figure(evolution: Evolution) -> Figure:
    story, names = evolution.generations, evolution.names
    lives, kept = Counter(gene for each in story for gene in each.genome), story[-1].genome
    genes = sorted(range(len(names)), key=lambda g: (g not in kept, -lives[g]))[:MOST_NAMES]
    height = 0.7 + 0.14 * len(genes)
    figure = canvas(7.5, 2.6 + height)
    above, below = figure.subplots(2, sharex=True, height_ratios=(1.8, height))
    title = f"The best of each generation: {len(kept)} of {len(names)} inputs in the end"
    tidy(above, "", "validation error", title)
    above.plot(range(1, len(story) + 1), [each.error for each in story], ".-", color=BLUE)
    tidy(below, "generation")
    for row, gene in enumerate(genes):
        spans = [(n + 0.55, 0.9) for n, each in enumerate(story) if gene in each.genome]
        below.broken_barh(spans, (row - 0.4, 0.8), color=BLUE if gene in kept else "#bbbbbb")
    below.set_yticks(range(len(genes)), [plain(names[gene][:30]) for gene in genes], fontsize=8)
    below.set(ylim=(len(genes) - 0.4, -0.6))
    below.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return figure
