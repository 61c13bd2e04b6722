// The Digits panel: what is read on the pad, and what the network made of it on the way.

import { ask, latest } from "./api.js";
import { GLOW, GREYS, paint } from "./digits-maps.js";
import { Pad } from "./digits-pad.js";
import { $, announce, html, level, percent, pressOnly } from "./dom.js";

const chance = (share) => (share > 0.999 ? "over 99.9%" : share < 0.001 ? "under 0.1%" : percent(share));

function layerFigure(layer, number) {
  const [maps, height, width] = layer.shape;
  const caption = `Layer ${number + 1}: ${maps} of ${width}×${height}`;
  const canvas = html("canvas", { width: 0, role: "img", "aria-label": caption });
  return html("figure", {}, html("figcaption", {}, caption), canvas);
}

function showDigit(digit, blank) {
  const verdict = $("digits-verdict");
  if (digit) {
    const sureness = `${chance(digit.confidence)} sure${digit.doubtful ? ": doubtful" : ""}`;
    const runnerUp = `runner-up ${digit.runner_up}: ${chance(digit.runner_up_confidence)}`;
    announce(verdict, digit.label, digit.label === "?" ? "like no digit" : sureness, runnerUp);
  } else announce(verdict, "?", "No digit yet.", "Write one on the pad.");
  [...$("digit-bars").children].forEach((bar, n) => {
    const share = digit?.probabilities[n] ?? 0;
    level(bar, share).firstChild.textContent = `${Math.round(100 * share)}%`;
    bar.className = digit?.runner_up === bar.lastChild.textContent ? "minus" : "plus";
  });
  paint($("seen"), (digit ?? blank).picture, GREYS);
  (digit ?? blank).maps.forEach((layer, n) => paint($("maps").children[n].lastChild, layer, GLOW));
}

export function startDigits({ width, height, labels, blank }) {
  const bar = (label) => html("div", {}, html("small"), html("span", { class: "bar" }), html("b", {}, label));
  $("digit-bars").append(...labels.map(bar));
  $("maps").append(...blank.maps.map(layerFigure));

  const read = latest(async () => {
    const { strokes } = pad;
    const { digits, text } = await ask("digits", pad.pixels());
    const choose = (place) => {
      showDigit(digits[place], blank);
      pressOnly($("found").children, place);
    };
    const button = (digit, place) => html("button", { onclick: () => choose(place) }, digit.label);
    $("found").replaceChildren(...(digits.length > 1 ? digits.map(button) : []));
    choose(digits.length - 1);
    Object.assign($("digits-verdict").dataset, { strokes, text });
  });
  const pad = new Pad(width, height, read);
  $("pad-clear").onclick = () => pad.clear();
  showDigit(null, blank);
}
