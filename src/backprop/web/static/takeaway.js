// The strip under a training panel: the equivalent command line, and files to download.

import { reported } from "./api.js";
import { html } from "./dom.js";

function save(name, content) {
  const href = URL.createObjectURL(new Blob([content]));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** `files` gives each name a function that fetches its content. Returns the command's setter. */
export function takeaway(element, waiting, files) {
  const code = html("code", { "data-empty": waiting });
  const copy = html("button", { onblur: () => (copy.textContent = "Copy") }, "Copy");
  copy.onclick = async () => {
    await navigator.clipboard.writeText(code.textContent);
    copy.textContent = "Copied";
  };
  const downloads = Object.entries(files).map(([name, content]) =>
    html("button", { onclick: reported(async () => save(name, await content())) }, `Download ${name}`),
  );
  element.append(html("h2", {}, "Take it away"), code, copy, ...downloads);
  const offer = (command) => {
    // A word to a span, so that a line never breaks inside a flag.
    code.replaceChildren(...(command?.split(/(?<= )/) ?? []).map((word) => html("span", {}, word)));
    for (const button of [copy, ...downloads]) button.disabled = !command;
  };
  offer(null);
  return offer;
}
