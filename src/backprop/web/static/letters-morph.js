// One letter turning into another, a pixel at a time, and the outputs along the way.

import { ask, latest } from "./api.js";
import { Chart } from "./chart.js";
import { $, html } from "./dom.js";

const COLOURS = ["plus", "minus", "c2"];
const NAMED = 0.6; // a line is named if it gets this high; untrained, all 26 lie at about a half

export class Morph {
  /** `network()` names the network on show. Moving the slider loads a frame into `input`. */
  constructor(labels, network, input) {
    const [from, to, slider] = [$("morph-from"), $("morph-to"), $("morph-step")];
    this.chart = new Chart($("morph-chart"));
    let chosen = false; // new ends load their first frame, but training leaves the grid alone

    const load = () => {
      const { frames, nearest } = this.table;
      const step = slider.valueAsNumber;
      input.load(frames[step], nearest[step]);
      this.draw();
    };
    this.refresh = latest(async () => {
      const [asked, anew] = [{ ...network(), from: from.value, to: to.value }, chosen];
      chosen = false;
      this.table = await ask("letters/morph", asked);
      slider.max = this.table.frames.length - 1;
      slider.oninput = load;
      if (anew) load();
      else this.draw();
    });
    for (const [select, first] of [[from, "B"], [to, "H"]]) {
      select.append(...labels.map((label) => html("option", {}, label)));
      select.value = first;
      select.onchange = () => {
        [slider.value, chosen] = [0, true];
        this.refresh();
      };
    }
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
