// One letter turning into another, a pixel at a time, and the outputs along the way.

import { Chart } from "./chart.js";
import { $, html } from "./dom.js";

const COLOURS = ["plus", "minus", "c2"];
const NAMED = 0.6; // a line is named if it gets this high; untrained, all 26 lie at about a half

export class Morph {
  /** Moving the slider loads a frame into `input`. `changed` is called when other ends are chosen. */
  constructor(labels, input, changed) {
    Object.assign(this, { input, chart: new Chart($("morph-chart")) });
    for (const [select, first] of [[$("morph-from"), "B"], [$("morph-to"), "H"]]) {
      select.append(...labels.map((label) => html("option", {}, label)));
      Object.assign(select, { value: first, onchange: changed });
    }
    $("morph-step").oninput = () => this.load();
  }

  ends = () => ({ from: $("morph-from").value, to: $("morph-to").value });

  /** New ends load their first frame, but training leaves the grid alone. */
  show(table) {
    const anew = this.table && String(table.stops) !== String(this.table.stops);
    this.table = table;
    $("morph-step").max = table.frames.length - 1;
    if (!anew) return this.draw();
    $("morph-step").value = 0;
    this.load();
  }

  load() {
    const step = $("morph-step").valueAsNumber;
    this.input.load(this.table.frames[step], this.table.nearest[step]);
    this.draw();
  }

  draw() {
    const { frames, outputs, stops } = this.table;
    const steps = frames.map((_, step) => step);
    const marksOf = (chart, label) => {
      const [values, stop] = [outputs[label], stops.indexOf(label)];
      const peak = Math.max(...values);
      const style = stop < 0 ? "thin other" : COLOURS[stop];
      const name = chart.label(values.indexOf(peak), peak, label, `name ${style}`);
      return [chart.line(steps, values, style), ...(peak > NAMED ? [name] : [])];
    };
    const others = Object.keys(outputs).filter((label) => !stops.includes(label));
    this.chart.draw({
      x: [0, Math.max(steps.length - 1, 1)],
      y: [0, 1.15],
      left: 32,
      whole: true,
      marks: (chart) => [
        chart.rule($("morph-step").valueAsNumber),
        ...[...others, ...new Set(stops)].flatMap((label) => marksOf(chart, label)),
      ],
    });
  }
}
