// The letters' error curve, with earlier runs behind it for comparison.

import { Chart, errorPlot } from "./chart.js";
import { $, count, html } from "./dom.js";

const COLOURS = ["c1", "c2", "c3", "c4"]; // one for each earlier run that is kept
const WORTH_KEEPING = 20; // epochs; dragging a slider in mid-run leaves many shorter runs

function describe({ settings: { hidden, eta, alpha, beta, seed }, reached, converged }) {
  const end = `${converged ? "converged at" : "not converged by"} ${count(reached)}${seed ? `, seed ${seed}` : ""}`;
  return html("span", {}, `${hidden} hidden, η ${eta}, α ${alpha}, β ${beta}`, html("small", {}, end));
}

export class Runs {
  earlier = [];
  current = null;

  constructor(target, restore) {
    Object.assign(this, { target, restore, chart: new Chart($("letters-chart")) });
  }

  begin(settings) {
    const alike = (run) => JSON.stringify(run.settings) === JSON.stringify(settings);
    const runs = [...this.earlier, ...(this.current?.reached >= WORTH_KEEPING ? [this.current] : [])];
    const blank = { settings, reached: 0, errors: { x: [], y: [] } };
    this.current = Object.assign(runs.find(alike) ?? blank, { colour: null });
    this.earlier = runs.filter((run) => run !== this.current).slice(-COLOURS.length);
    for (const run of this.earlier) {
      run.colour ??= COLOURS.find((colour) => this.earlier.every((other) => other.colour !== colour));
    }
    const button = (run) =>
      html(
        "button",
        { class: run.colour, title: "Go back to this run", onclick: () => this.restore(run) },
        html("i", { class: "swatch" }),
        describe(run),
      );
    $("runs").replaceChildren(...this.earlier.map(button));
  }

  /** The current run is drawn boldly up to this epoch, and faintly as far as it has ever got. */
  show({ epoch, errors, converged }) {
    if (epoch >= this.current.reached) Object.assign(this.current, { reached: epoch, errors, converged });
    const curves = [
      ...this.earlier.map((run) => ({ ...run.errors, style: `thin ${run.colour}` })),
      { ...this.current.errors, style: "faint plus" },
      { ...errors, style: "plus" },
    ];
    const more = (chart) => (epoch ? [chart.dot(epoch, errors.y.at(-1), "plus")] : []);
    this.chart.draw(errorPlot(curves, { epochs: 50, target: this.target, more }));
  }
}
