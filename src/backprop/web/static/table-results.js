// How a table's model did: its score, its answers against the truth, and the columns it leans on.

import { Chart } from "./chart.js";
import { $, announce, count, figure, html, level, percent, svg } from "./dom.js";

const MOST_BARS = 6;

const hint = (text) => html("p", { class: "hint" }, text);

function meterRow(name, share, value, style = "plus") {
  const parts = [html("b", { title: name }, name), html("span", { class: "meter" }), html("span", {}, value)];
  return level(html("div", { class: `row ${style}` }, ...parts), Math.max(share, 0) || 0);
}

function scoreOf({ score, scored_on: part }) {
  const classes = "accuracy" in score;
  const [value, spell] = classes ? [score.accuracy, percent] : [score.rmse, (rmse) => figure(rmse, 4)];
  const [verdict, full] = [html("p", { class: "verdict" }), classes ? 1 : Math.max(value, score.baseline)];
  const more = classes
    ? [["Balanced accuracy", score.balanced_accuracy, percent], ["AUC", score.auc, figure]]
    : [["Mean absolute error", score.mae, figure], ["R²", score.r2, figure]];
  const known = more.filter(([, number]) => number !== null);
  announce(verdict, spell(value), classes ? "accuracy" : "RMSE");
  return [
    verdict,
    hint(`On ${count(score.rows)} ${part}.`),
    meterRow("This model", value / full, spell(value)),
    meterRow(classes ? "Commonest class" : "The mean", score.baseline / full, spell(score.baseline), "other"),
    hint(known.map(([name, number, as]) => `${name} ${as(number)}.`).join(" ")),
  ];
}

function confusionOf({ labels, confusion, classes }) {
  const heading = (label) => html("th", { title: label }, label);
  const row = (counts, truth) => {
    const total = counts.reduce((sum, rows) => sum + rows, 0) || 1;
    const cell = (rows, said) =>
      level(html("td", { class: said === truth ? "plus" : "minus" }, count(rows)), rows / total);
    return html("tr", {}, heading(labels[truth]), ...counts.map(cell));
  };
  const head = html("tr", {}, html("td"), ...labels.map(heading));
  const part = classes > labels.length ? ` These are the ${labels.length} commonest of ${count(classes)}.` : "";
  return [html("table", {}, head, ...confusion.map(row)), hint(`A row is a true class, and a column an answer.${part}`)];
}

function scatterOf({ truth, predicted }) {
  const picture = svg("svg", { class: "chart", role: "img", "aria-label": "Each answer against the truth" });
  const [low, high] = [Math.min(...truth, ...predicted), Math.max(...truth, ...predicted)];
  const margin = (high - low) / 25 || 1;
  const range = [low - margin, high + margin];
  const marks = (chart) => [
    chart.line(range, range, "rule"),
    ...truth.map((value, n) => chart.dot(value, predicted[n], "faint plus", 3)),
  ];
  new Chart(picture).draw({ x: range, y: range, left: 0, marks });
  return [picture, hint("The truth runs across, and the answer up.")];
}

function importanceOf({ importance, score }) {
  if (!importance.length) return [hint("There are too many columns to try each one.")];
  const [spell, harm] = "accuracy" in score ? [percent, "Accuracy lost"] : [figure, "RMSE gained"];
  const most = importance[0][1] > 0 ? importance[0][1] : Infinity;
  const bars = importance.slice(0, MOST_BARS).map(([name, loss]) => meterRow(name, loss / most, spell(loss)));
  return [...bars, hint(`${harm} when the column is shuffled.`)];
}

export function showResults(result) {
  $("score").replaceChildren(...scoreOf(result));
  $("answers").replaceChildren(...(result.confusion ? confusionOf : scatterOf)(result));
  $("importance").replaceChildren(...importanceOf(result));
}

export function clearResults() {
  for (const id of ["score", "answers", "importance"]) $(id).replaceChildren();
}
