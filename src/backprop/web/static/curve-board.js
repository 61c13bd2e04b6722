// The board: points to add, drag and remove by pointer or keyboard, and the curve among them.

import { Chart } from "./chart.js";
import { $, ARROWS, clamp, svg } from "./dom.js";

const SIDE = 10;
const NUDGE = 0.2; // what an arrow key moves by; with Shift, five times that
const OFF = 20; // pixels beyond the board, past which a dropped point is removed
const DOUBLE = 400; // milliseconds

const snap = (value) => Number(clamp(value, 0, SIDE).toFixed(2));

function nudged([x, y], event) {
  const [right, down] = ARROWS[event.key].map((way) => way * NUDGE * (event.shiftKey ? 5 : 1));
  return [snap(x + right), snap(y - down)];
}

export class Board {
  handles = new Map(); // each point's element, and where it is
  line = [];
  aim = [SIDE / 2, SIDE / 2];

  constructor(most, changed) {
    const element = $("board");
    Object.assign(this, { most, changed, element, chart: new Chart(element) });
    this.sight = element.appendChild(svg("path", { class: "sight", d: "M-10 0H10M0-10V10" }));
    element.onpointerdown = (event) => event.button || this.grab(event);
    element.onkeydown = (event) => this.press(event);
    this.draw();
  }

  points = () => [...this.handles.values()];

  place(points) {
    for (const handle of this.handles.keys()) this.remove(handle);
    for (const point of points) this.add(point);
    this.changed();
  }

  add(point) {
    if (this.handles.size >= this.most) return null;
    const rings = [svg("circle", { class: "reach", r: 16 }), svg("circle", { r: 6.5 })];
    const handle = svg("g", { class: "point", tabindex: 0, role: "button" }, ...rings);
    this.move(this.element.appendChild(handle), point);
    return handle;
  }

  move(handle, point) {
    this.handles.set(handle, point);
    handle.ariaLabel = `Point at x ${point[0]}, y ${point[1]}`;
    this.pin(handle, point);
  }

  remove(handle) {
    this.handles.delete(handle);
    handle.remove();
  }

  pin(element, [x, y]) {
    if (this.chart.x) element.setAttribute("transform", `translate(${this.chart.x(x)} ${this.chart.y(y)})`);
  }

  grab(down) {
    const box = this.element.getBoundingClientRect();
    const pointAt = ({ x, y }) => [this.chart.x.back(x - box.x), this.chart.y.back(y - box.y)].map(snap);
    const isOff = ({ x, y }) => Math.max(box.left - x, x - box.right, box.top - y, y - box.bottom) > OFF;
    const old = down.target.closest(".point");
    const handle = old ?? this.add(pointAt(down));
    if (!handle) return;
    // Counted here, because a finger makes no dblclick, and one on the bare board would undo itself.
    const twice = old && old === this.tapped?.handle && down.timeStamp - this.tapped.time < DOUBLE;
    this.tapped = old && { handle, time: down.timeStamp };
    if (twice) this.remove(handle);
    if (twice || !old) this.changed();
    if (twice) return;
    handle.setPointerCapture(down.pointerId);
    handle.onpointermove = (event) => {
      if (Math.hypot(event.x - down.x, event.y - down.y) < 3) return;
      this.tapped = null;
      handle.classList.toggle("leaving", isOff(event));
      this.move(handle, pointAt(event));
      this.changed();
    };
    handle.onlostpointercapture = () => {
      handle.onpointermove = null;
      if (!handle.classList.contains("leaving")) return;
      this.remove(handle);
      this.changed();
    };
  }

  press(event) {
    const handle = event.target.closest(".point");
    if (ARROWS[event.key] && !handle) {
      this.pin(this.sight, (this.aim = nudged(this.aim, event)));
      return event.preventDefault();
    }
    if (ARROWS[event.key]) this.move(handle, nudged(this.handles.get(handle), event));
    else if (!handle && ["Enter", " "].includes(event.key)) this.add(this.aim);
    else if (handle && ["Delete", "Backspace"].includes(event.key)) {
      this.element.focus();
      this.remove(handle);
    } else return;
    event.preventDefault();
    this.changed();
  }

  /** `line` is the curve's height at even steps from one side to the other. */
  showLine(line) {
    this.line = line;
    this.draw();
  }

  draw() {
    const across = this.line.map((_, n) => (SIDE * n) / (this.line.length - 1));
    const marks = (chart) => {
      for (const [element, point] of [...this.handles, [this.sight, this.aim]]) this.pin(element, point);
      return [chart.line(across, this.line, "bold plus")];
    };
    this.chart.draw({ x: [0, SIDE], y: [0, SIDE], left: 26, squared: true, marks });
  }
}
