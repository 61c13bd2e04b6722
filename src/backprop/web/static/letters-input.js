// The 5x7 grid that the network is shown, and the letters that can be loaded into it.

import { $, html, pressOnly, roving } from "./dom.js";

const WIDTH = 5;

export class Input {
  /** `changed` is called after each change of `pixels`, or of `target`: the letter that they stand for. */
  constructor({ labels, pixels }, changed) {
    Object.assign(this, { labels, changed });
    const grid = $("pixels");
    const cell = (_, place) =>
      html("button", {
        "aria-label": `Row ${Math.floor(place / WIDTH) + 1}, column ${(place % WIDTH) + 1}`,
        // A pointer has painted already, when it went down. This is for the keyboard.
        onclick: (event) => event.detail || this.paint(place, 1 - this.pixels[place]),
      });
    const letter = (label, n) => html("button", { onclick: () => this.load(pixels[n], label) }, label);
    const clear = () => this.load(this.pixels.map(() => 0), this.target);
    grid.append(...pixels[0].map(cell));
    $("alphabet").append(...labels.map(letter), html("button", { onclick: clear }, "Clear"));
    roving(grid, { columns: WIDTH });
    roving($("alphabet"), { columns: 10 });

    let ink = null; // what a drag paints: the opposite of the pixel that it began on
    const under = ({ x, y }) => [...grid.children].indexOf(document.elementFromPoint(x, y));
    grid.onpointerdown = (event) => {
      if (event.button || under(event) < 0) return;
      grid.setPointerCapture(event.pointerId);
      this.paint(under(event), (ink = 1 - this.pixels[under(event)]));
    };
    grid.onpointermove = (event) => ink === null || this.paint(under(event), ink);
    grid.onlostpointercapture = () => (ink = null);
    this.load(pixels[0], labels[0]);
  }

  paint(place, ink) {
    if (place >= 0 && this.pixels[place] !== ink) this.load(this.pixels.with(place, ink), this.target);
  }

  load(pixels, target) {
    Object.assign(this, { pixels, target });
    pixels.forEach((pixel, place) => ($("pixels").children[place].ariaPressed = pixel > 0));
    pressOnly([...$("alphabet").children].slice(0, -1), this.labels.indexOf(target));
    this.changed();
  }
}
