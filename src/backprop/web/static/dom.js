// Making elements, spelling numbers, and moving by keyboard. Text only ever enters as text.

export const $ = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Sets the share, from 0 to 1, that the style sheet draws an element with. */
export function level(element, share) {
  element.style.setProperty("--level", share);
  return element;
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const count = (number) => number.toLocaleString("en");
export const percent = (share) => `${(100 * share).toFixed(1)}%`;
export const sign = (value) => (value < 0 ? "minus" : "plus");
export const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

export function figure(value, digits = 3) {
  const tiny = value !== 0 && Math.abs(value) < 1e-4;
  const text = tiny
    ? value.toExponential(digits - 1).replace(/\.0*e/, "e")
    : value.toLocaleString("en", { maximumSignificantDigits: digits });
  return text.replaceAll("-", "−");
}

export const signed = (value, digits) => (value > 0 ? "+" : "") + figure(value, digits);

/** A form's values, without those that were left empty. */
export const valuesOf = (form) =>
  Object.fromEntries([...new FormData(form)].filter(([, value]) => value !== ""));

/** Keeps the number beside each of a form's sliders up to date. Returns the function that does. */
export function labelSliders(form) {
  const label = () => {
    for (const slider of form.querySelectorAll("[type=range]")) {
      slider.previousElementSibling.value = slider.value;
    }
  };
  form.addEventListener("input", label);
  label();
  return label;
}

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** Makes a group of buttons one stop for Tab, with the arrows moving inside it. */
export function roving(group, { columns = 1, follow = false } = {}) {
  const stopAt = (chosen) => {
    for (const button of group.children) button.tabIndex = button === chosen ? 0 : -1;
  };
  stopAt(group.firstElementChild);
  group.onkeydown = (event) => {
    if (!ARROWS[event.key] || event.altKey) return;
    event.preventDefault();
    const [right, down] = ARROWS[event.key];
    const next = group.children[[...group.children].indexOf(event.target) + right + down * columns];
    if (!next) return;
    stopAt(next);
    next.focus();
    if (follow) next.click();
  };
}

export function pressOnly(buttons, chosen) {
  [...buttons].forEach((button, place) => (button.ariaPressed = place === chosen));
}

/** A verdict: one large answer, and lines about it. */
export function announce(element, answer, ...lines) {
  const small = lines.map((line) => html("span", {}, line));
  element.replaceChildren(html("b", {}, answer), html("small", {}, ...small));
}
