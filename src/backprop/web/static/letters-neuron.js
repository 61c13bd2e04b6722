// One neuron's sum, output and delta, each beside the formula that gives it.

import { $, figure, html, signed } from "./dom.js";

function meaning(delta, isOutput, target) {
  const blame = isOutput ? "" : " It gets its share of the outputs' errors back through its wires.";
  const change = delta ? `would ${delta > 0 ? "raise" : "lower"} this sum` : "would leave this sum alone";
  return `Taught that these pixels are ${target}, it ${change}.${blame}`;
}

export function explain({ layers, target }, layer, place, labels) {
  const { sums, outputs, deltas, biases } = layers[layer];
  const goal = Number(labels[place] === target);
  const bias = `${biases[place] < 0 ? "−" : "+"} ${figure(Math.abs(biases[place]))}`;
  const rows = [
    ["Sum", `I = Σ w·x ${bias}`, signed(sums[place], 4)],
    ["Output", "O = 1 / (1 + exp(−β·I))", figure(outputs[place], 4)],
    ["Delta", `E = ${layer ? `(${goal} − O)` : "(Σ w·E)"}·O·(1 − O)`, signed(deltas[place], 3)],
  ];
  $("neuron-name").textContent = layer ? `Output ${labels[place]}` : `Hidden neuron ${place + 1}`;
  $("neuron-values").replaceChildren(
    ...rows.map(([name, formula, value]) =>
      html("div", {}, html("dt", {}, name, html("small", {}, formula)), html("dd", {}, value)),
    ),
  );
  $("neuron-meaning").textContent = meaning(deltas[place], layer === 1, target);
}
