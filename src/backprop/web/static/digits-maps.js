// Painting the network's input and its feature maps. They lie on a dark ground in both themes.

import { bytesOf } from "./api.js";

const COLUMNS = 8;

/** A whole RGBA pixel for each byte, running through three colours. */
function palette(...colours) {
  const channel = (_, n) => {
    const [value, part] = [n >> 2, n & 3];
    const [from, to] = colours.slice(value >> 7);
    return part === 3 ? 255 : from[part] + ((to[part] - from[part]) * (value & 127)) / 127;
  };
  return new Uint32Array(new Uint8Array(4 * 256).map(channel).buffer);
}

export const GREYS = palette([17, 21, 30], [136, 138, 142], [255, 255, 255]);
export const GLOW = palette([17, 21, 30], [64, 132, 240], [255, 236, 190]);

/** Paints the pictures on the canvas in rows, with clear gaps between them. */
export function paint(canvas, { shape: [maps, height, width], values }, colours) {
  const [columns, gap] = [Math.min(maps, COLUMNS), Math.ceil(width / 12)];
  const [across, down] = [columns * (width + gap) - gap, Math.ceil(maps / columns) * (height + gap) - gap];
  const image = new ImageData(across, down);
  const [pixels, bytes] = [new Uint32Array(image.data.buffer), bytesOf(values)];
  for (let map = 0, n = 0; map < maps; map++) {
    const corner = Math.floor(map / columns) * (height + gap) * across + (map % columns) * (width + gap);
    for (let y = 0; y < height; y++) {
      for (let x = 0; x < width; x++) pixels[corner + y * across + x] = colours[bytes[n++]];
    }
  }
  if (canvas.width !== across) Object.assign(canvas, { width: across, height: down });
  canvas.getContext("2d").putImageData(image, 0, 0);
}
