// Line charts in SVG. They are drawn in the element's own pixels, so text stays sharp at any size.

import { figure, svg } from "./dom.js";

const MARGIN = { left: 44, right: 16, top: 8, bottom: 20 };

function evenTicks([low, high], most) {
  const rough = (high - low) / Math.max(most, 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step - 1e-9);
  const length = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length }, (_, n) => (first + n) * step + 0);
}

function powerTicks([low, high], most) {
  const ends = [Math.log10(low), Math.log10(high)];
  const powers = evenTicks(ends, Math.min(most, Math.max(ends[1] - ends[0], 1)));
  if (ends[1] - ends[0] > (most < 4 ? 1.2 : 2)) return powers.filter(Number.isInteger).map((power) => 10 ** power);
  return ends[1] - ends[0] < 0.7
    ? evenTicks([low, high], most)
    : [0, 1, 2]
        .flatMap((n) => [1, 2, 5].map((factor) => factor * 10 ** (Math.floor(ends[0]) + n)))
        .filter((tick) => tick >= low && tick <= high);
}

/** From values to pixels; its `back` goes the other way. */
function scale([low, high], start, end, log) {
  const warp = log ? (value) => Math.log(Math.max(value, low)) : (value) => value;
  const slope = (end - start) / (warp(high) - warp(low));
  const place = (value) => start + slope * (warp(value) - warp(low));
  return Object.assign(place, { back: (pixel) => low + (pixel - start) / slope });
}

export class Chart {
  constructor(element) {
    this.element = element;
    this.paper = element.appendChild(svg("g"));
    new ResizeObserver(() => this.draw(this.plot)).observe(element);
  }

  /** `plot` has the ranges `x` and `y`, perhaps `log` and `whole`, and `marks(chart)` to fill it. */
  draw(plot) {
    this.plot = plot;
    const { width, height } = this.element.getBoundingClientRect();
    if (!plot || !width) return;
    const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
    const levels = (plot.log ? powerTicks : evenTicks)(plot.y, Math.max(height / 40, 3));
    const spell = (tick) => figure(tick, plot.log ? 3 : 8);
    const left = Math.max(plot.left ?? MARGIN.left, ...levels.map((t) => 6.5 * spell(t).length + 8));
    const x = (this.x = scale(plot.x, left, right));
    const y = (this.y = scale(plot.y, bottom, MARGIN.top, plot.log));
    const places = evenTicks(plot.x, width / (plot.squared ? 45 : 70)).filter((t) => !plot.whole || Number.isInteger(t));
    const grid = levels.map((t) => `M${left} ${y(t)}H${right}`);
    if (plot.squared) grid.push(...places.map((t) => `M${x(t)} ${MARGIN.top}V${bottom}`));
    this.paper.replaceChildren(
      svg("path", { class: "grid", d: grid.join("") }),
      ...levels.map((t) => svg("text", { class: "end", x: left - 7, y: y(t) + 4 }, spell(t))),
      ...places.map((t) => svg("text", { x: x(t), y: height - 4 }, figure(t, 8))),
      ...plot.marks(this),
    );
  }

  line(xs, ys, style) {
    const points = xs.map((x, n) => `${this.x(x).toFixed(1)},${this.y(ys[n]).toFixed(1)}`);
    return svg("polyline", { class: `line ${style}`, points: points.join(" ") });
  }

  dot(x, y, style, r = 4) {
    return svg("circle", { class: `dot ${style}`, cx: this.x(x), cy: this.y(y), r });
  }

  label(x, y, text, style, lift = 5) {
    return svg("text", { class: style, x: this.x(x), y: this.y(y) - lift }, text);
  }

  /** An upright line across the chart. */
  rule(x) {
    return this.line([x, x], this.plot.y, "rule");
  }
}

/** A plot of error curves, each `{x, y, style}`, that reaches at least `epochs` and down to `target`. */
export function errorPlot(curves, { epochs = 10, target, more = () => [] } = {}) {
  const errors = curves.flatMap((curve) => curve.y);
  const low = Math.max(Math.min(...(errors.length ? errors : [0.01]), target ?? Infinity), 1e-12);
  const high = Math.max(...(errors.length ? errors : [0.3]), low);
  const last = Math.max(epochs, ...curves.map((curve) => curve.x.at(-1) ?? 0));
  return {
    x: [0, last],
    y: [low / (target ? 1.5 : 1.25), high * 1.15],
    log: true,
    whole: true,
    marks: (chart) => [
      ...(target ? [chart.line([0, last], [target, target], "rule")] : []),
      ...(target ? [chart.label(0, target, "target", "start", -13)] : []),
      ...curves.map((curve) => chart.line(curve.x, curve.y, curve.style)),
      ...more(chart),
    ],
  };
}
