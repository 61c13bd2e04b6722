// The drawing pad, for mouse, pen, finger and keyboard.

import { $, ARROWS, clamp, html } from "./dom.js";

const NIB = 30; // in the pad's own pixels
const STRIDE = 30; // of an arrow key

export class Pad {
  strokes = 0; // counts every change, so that an answer can say which drawing it is about

  /** Each stroke is also drawn on a small copy, `width` by `height`, which is what gets read. */
  constructor(width, height, changed) {
    const canvas = $("pad");
    const small = html("canvas", { width, height }).getContext("2d", { willReadFrequently: true });
    small.scale(width / canvas.width, height / canvas.height);
    Object.assign(this, { canvas, changed, small, inks: [canvas.getContext("2d"), small] });
    for (const ink of this.inks) Object.assign(ink, { lineWidth: NIB, lineCap: "round" });
    this.moveTo([canvas.width / 2, canvas.height / 4]);

    const placeOf = (event) => {
      const box = canvas.getBoundingClientRect();
      return [event.x - box.x, event.y - box.y].map((pixels) => (pixels * canvas.width) / box.width);
    };
    canvas.onpointerdown = (event) => {
      if (event.button || !event.isPrimary) return;
      canvas.setPointerCapture(event.pointerId);
      this.lower(false);
      this.moveTo(placeOf(event));
      this.lower(true);
    };
    canvas.onpointermove = (event) => {
      if (canvas.hasPointerCapture(event.pointerId) && event.isPrimary) this.moveTo(placeOf(event));
    };
    canvas.onlostpointercapture = () => this.lower(false);
    canvas.onkeydown = (event) => this.press(event);
  }

  press(event) {
    const [way, sides] = [ARROWS[event.key], [this.canvas.width, this.canvas.height]];
    if (way) this.moveTo(this.at.map((place, n) => clamp(place + STRIDE * way[n], 0, sides[n])));
    else if ([" ", "Enter"].includes(event.key)) this.lower(!this.down);
    else if (["Delete", "Backspace"].includes(event.key)) this.clear();
    else return;
    event.preventDefault();
  }

  lower(down) {
    this.down = down;
    $("pen").classList.toggle("down", down);
    this.moveTo(this.at);
  }

  moveTo([x, y]) {
    if (this.down) {
      const line = new Path2D(`M${this.at}L${x + 0.01},${y}`); // one of no length would leave no dot
      for (const ink of this.inks) ink.stroke(line);
      this.touched();
    }
    this.at = [x, y];
    $("pen").style.left = `${(100 * x) / this.canvas.width}%`;
    $("pen").style.top = `${(100 * y) / this.canvas.height}%`;
  }

  clear() {
    this.lower(false);
    for (const ink of this.inks) ink.clearRect(0, 0, this.canvas.width, this.canvas.height);
    this.touched();
  }

  touched() {
    this.canvas.dataset.strokes = ++this.strokes;
    this.changed();
  }

  /** The small copy, a byte a pixel: 255 for paper and 0 for ink. */
  pixels() {
    const { width, height } = this.small.canvas;
    const { data } = this.small.getImageData(0, 0, width, height);
    return new Uint8Array(width * height).map((_, n) => 255 - data[4 * n + 3]);
  }
}
