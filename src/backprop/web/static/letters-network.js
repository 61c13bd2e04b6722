// The network as a picture: hidden neurons as their weights, wires, and a bar for each output.

import { $, announce, html, level, pressOnly, roving, sign, svg } from "./dom.js";
import { explain } from "./letters-neuron.js";

const [WIDTH, HEIGHT] = [5, 7];
const FAINTEST_SCALE = 0.1; // so that the starting weights look as slight as they are
const SHADES = 50;
const UNLIT = 0.24; // how strongly the wires of the other neurons are drawn
const SURE = 0.5;

const largest = (matrix, least) => Math.max(least, ...matrix.flat().map(Math.abs));

/** Hundreds of these are redrawn at each tick, so only a change that can be seen is made. */
function shade(element, paint, share) {
  const opacity = String(Math.round(Math.abs(share) * SHADES) / SHADES);
  for (const [name, value] of [["class", sign(share)], [`${paint}-opacity`, opacity]]) {
    if (element.getAttribute(name) !== value) element.setAttribute(name, value);
  }
}

export class Diagram {
  chosen = [1, 0]; // the layer and the place of the neuron that is being looked into
  above = []; // the weights from the hidden layer to the outputs

  constructor(labels) {
    this.labels = labels;
    this.rows = [$("hidden-neurons"), $("output-neurons")];
    const output = (label, place) =>
      this.neuron(1, place, `Output ${label}`, html("span", { class: "bar" }), label);
    this.rows[1].append(...labels.map(output));
    roving(this.rows[1], { follow: true });
  }

  neuron(layer, place, name, ...parts) {
    return html("button", { "aria-label": name, onclick: () => this.choose(layer, place) }, ...parts);
  }

  build(size) {
    const pixel = (_, n) => svg("rect", { x: n % WIDTH, y: Math.floor(n / WIDTH), width: 1, height: 1 });
    const hidden = (_, place) => {
      const pixels = Array.from({ length: WIDTH * HEIGHT }, pixel);
      const picture = svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}` }, ...pixels);
      return this.neuron(0, place, `Hidden neuron ${place + 1}`, picture, html("span", { class: "meter" }));
    };
    this.rows[0].replaceChildren(...Array.from({ length: size }, hidden));
    roving(this.rows[0], { follow: true });
    const wire = (to, from) => {
      const [start, end] = [((from + 0.5) * 1000) / size, ((to + 0.5) * 1000) / this.labels.length];
      return svg("path", { d: `M${start} 0C${start} 50 ${end} 50 ${end} 100` });
    };
    this.wires = this.labels.map((_, to) => Array.from({ length: size }, (_, from) => wire(to, from)));
    $("wires").replaceChildren(...this.wires.flat());
    this.signals = null;
    this.choose(...(this.chosen[0] === 0 && this.chosen[1] >= size ? [0, size - 1] : this.chosen));
  }

  choose(layer, place) {
    this.chosen = [layer, place];
    this.rows.forEach((row, n) => pressOnly(row.children, n === layer ? place : -1));
    this.showWires();
    if (this.signals) explain(this.signals, layer, place, this.labels);
  }

  showWeights([below, above]) {
    this.above = above;
    if (below.length !== this.rows[0].children.length) this.build(below.length);
    const scale = largest(below, FAINTEST_SCALE);
    below.forEach((weights, place) => {
      const pixels = this.rows[0].children[place].firstChild.children;
      weights.forEach((weight, n) => shade(pixels[n], "fill", weight / scale));
    });
    this.showWires();
  }

  showWires() {
    const [[layer, place], scale] = [this.chosen, largest(this.above, FAINTEST_SCALE)];
    this.above.forEach((weights, to) =>
      weights.forEach((weight, from) => {
        const lit = this.wires[to][from].toggleAttribute("data-lit", place === (layer ? to : from));
        shade(this.wires[to][from], "stroke", ((lit ? 1 : UNLIT) * weight) / scale);
      }),
    );
  }

  showSignals({ layers, ranking: [first, second] }, pixels, target) {
    this.rows.forEach((row, n) =>
      row.querySelectorAll("span").forEach((meter, place) => level(meter, layers[n].outputs[place].toFixed(2))),
    );
    const { outputs } = layers[1];
    const [verdict, name] = [$("letters-verdict"), (n) => `${this.labels[n]} ${outputs[n].toFixed(2)}`];
    // An untrained network gives every letter about a half, which is no answer.
    const clear = outputs[first] > SURE && outputs[first] - outputs[second] > 0.05;
    announce(verdict, clear ? this.labels[first] : "?", name(first), `then ${name(second)}`);
    verdict.dataset.pixels = pixels.join("");
    this.signals = { layers, target };
    explain(this.signals, ...this.chosen, this.labels);
  }
}
