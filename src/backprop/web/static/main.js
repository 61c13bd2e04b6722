// The tabs. A panel starts when it is first shown.

import { ask, reported } from "./api.js";
import { startCurve } from "./curve.js";
import { startDigits } from "./digits.js";
import { $, roving } from "./dom.js";
import { startLetters } from "./letters.js";
import { startTable } from "./table.js";

const PANELS = { letters: startLetters, curve: startCurve, digits: startDigits, table: startTable };
const started = new Set();

function show(setup) {
  const wanted = location.hash.slice(2);
  const chosen = Object.hasOwn(PANELS, wanted) ? wanted : "letters";
  for (const name in PANELS) {
    $(name).hidden = name !== chosen;
    $(`tab-${name}`).ariaSelected = name === chosen;
    $(`tab-${name}`).tabIndex = name === chosen ? 0 : -1;
  }
  $("problem").hidden = true;
  if (!started.has(chosen)) PANELS[chosen](setup[chosen]);
  started.add(chosen);
}

reported(async () => {
  const setup = await ask("setup");
  // With the slash, the address names no element, so the browser does not scroll to one.
  for (const name in PANELS) $(`tab-${name}`).onclick = () => (location.hash = `/${name}`);
  roving($("tab-letters").parentElement, { follow: true });
  addEventListener("hashchange", () => show(setup));
  show(setup);
})();
