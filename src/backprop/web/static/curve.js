// The Curve panel: the fit follows the points, and its training can be replayed.

import { ask, bytesOf, latest, reported } from "./api.js";
import { Chart, errorPlot } from "./chart.js";
import { Board } from "./curve-board.js";
import { $, count, figure, html, labelSliders, pause, sign, signed, svg, valuesOf } from "./dom.js";
import { takeaway } from "./takeaway.js";

const FIRST_POINTS = [[0.8, 3], [2.2, 7], [3.8, 6.2], [5.4, 2.6], [7.2, 4], [9.2, 8]];
const FRAME = 70; // milliseconds

/** A hidden neuron's output across the board, as a small picture. */
function bend(outputs, weight, low) {
  const points = outputs.map((y, n) => `${n / (outputs.length - 1)},${(1 - y) / (1 - low)}`).join(" ");
  const line = svg("polyline", { class: `line ${sign(weight)}`, points });
  const picture = svg("svg", { viewBox: "-0.05 -0.15 1.1 1.3", preserveAspectRatio: "none" }, line);
  return html("figure", {}, picture, html("figcaption", {}, `× ${signed(weight, 2)}`));
}

export function startCurve(setup) {
  const [form, chart] = [$("curve-settings"), new Chart($("curve-chart"))];
  let seed = 0;
  let fitted = null; // what was asked and what was answered, for the curve on show
  let edits = 0; // a replay ends when this changes

  const offer = takeaway($("curve-takeaway"), "With two points, the same fit appears here as a command.", {
    "points.csv": () => ["x,y", ...fitted.asked.points, ""].join("\n"),
    "curve.npz": async () => bytesOf((await ask("curve/model", fitted.asked)).file),
  });

  function show(frame, stage) {
    const { errors, activation } = fitted.answer;
    const low = activation === "sigmoid" ? 0 : -1;
    const more = (marked) => (frame === fitted.answer ? [] : [marked.rule(frame.epoch)]);
    board.showLine(frame.line);
    $("bends").replaceChildren(...frame.neurons.map((outputs, n) => bend(outputs, frame.weights[n], low)));
    chart.draw(errorPlot([{ ...errors, style: "plus" }], { more }));
    $("curve-status").textContent = `RMSE ${figure(frame.rmse)} ${stage} epoch ${count(frame.epoch)}`;
  }

  const fit = latest(async () => {
    const { hidden, rule } = valuesOf(form);
    const settings = { hidden, [rule === "hsynapse" ? "preset" : "rule"]: rule, ...(seed && { seed }) };
    const asked = { settings, points: board.points() };
    const possible = new Set(asked.points.map(([x]) => x)).size > 1;
    fitted = possible ? { asked, answer: await ask("curve/fit", asked) } : null;
    offer(fitted?.answer.command);
    $("curve-replay").disabled = !fitted;
    $("curve-status").dataset.points = asked.points.join(" ");
    if (fitted) return show(fitted.answer, "after");
    board.showLine([]);
    $("bends").replaceChildren();
    chart.draw(errorPlot([]));
    $("curve-status").textContent = "Click two points to begin.";
  });

  function changed() {
    edits += 1;
    fit();
  }

  const board = new Board(setup.most_points, changed);
  $("curve-replay").onclick = reported(async () => {
    const [mine, replayed] = [++edits, fitted];
    const { frames } = await ask("curve/replay", replayed.asked);
    for (const frame of [...frames, replayed.answer]) {
      if (mine !== edits || replayed !== fitted) return;
      show(frame, frame === replayed.answer ? "after" : "at");
      await pause(FRAME);
    }
  });
  $("curve-clear").onclick = () => board.place([]);
  $("curve-reseed").onclick = () => {
    seed += 1;
    changed();
  };
  form.oninput = changed;
  labelSliders(form);
  $("curve-replay").disabled = true;
  board.place(FIRST_POINTS);
}
