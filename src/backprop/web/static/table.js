// The Table panel: a file, the choices about it, and its training.

import { bytesOf, listen, Refusal, reported } from "./api.js";
import { Chart, errorPlot } from "./chart.js";
import { $, count, html, valuesOf } from "./dom.js";
import { Columns } from "./table-columns.js";
import { clearResults, showResults } from "./table-results.js";
import { takeaway } from "./takeaway.js";

export function startTable(setup) {
  const [panel, form, button] = [$("table"), $("table-settings"), $("table-train")];
  const [chart, columns] = [new Chart($("table-chart")), new Columns(form.elements.target)];
  let file = null; // its name and its bytes, which go with each request
  let work = new AbortController();
  let training = false;
  let model = null;

  const offer = takeaway($("table-takeaway"), "Train, and the same run appears here as a command.", {
    "table.npz": () => bytesOf(model),
  });
  const say = (text) => ($("table-status").textContent = text);

  function setTraining(on) {
    training = on;
    button.textContent = on ? "Stop" : "Train";
  }

  /** Ends the work in hand, and clears what it showed. Returns the signal for the next. */
  function reset() {
    work.abort();
    work = new AbortController();
    setTraining(false);
    $("problem").hidden = true;
    $("notes").replaceChildren();
    chart.draw(errorPlot([]));
    clearResults();
    offer(null);
    say("");
    return work.signal;
  }

  async function* messages(settings, signal) {
    const reading = valuesOf($("table-reading"));
    reading.header &&= reading.header === "yes";
    const asked = { name: file.name, settings: { ...reading, ...settings } };
    for await (const message of listen("table", asked, file.bytes, signal)) {
      if (message.note) $("notes").append(html("li", { class: message.warning ? "warning" : "" }, message.note));
      yield message;
    }
  }

  async function survey() {
    const signal = reset();
    button.disabled = true;
    columns.show([]);
    $("table-name").textContent = file.name;
    $("table-size").textContent = "reading…";
    try {
      for await (const { table } of messages({}, signal)) {
        if (!table) continue;
        columns.show(table.columns);
        $("table-size").textContent = `${count(table.rows)} rows, ${count(table.columns.length)} columns`;
        button.disabled = false;
      }
    } catch (error) {
      if (!signal.aborted) $("table-size").textContent = "could not be read";
      $("table-more").open ||= !signal.aborted;
      throw error;
    }
  }

  async function train() {
    const signal = reset();
    const members = [];
    let epochs;
    const draw = (kept = []) => {
      // An ensemble's other networks stand faintly behind its first.
      const style = (hue, n) => (n ? `thin faint ${hue}` : hue);
      const curves = members.flatMap(({ training, validation }, n) => [
        { ...validation, style: style("minus", n) },
        { ...training, style: style("plus", n) },
      ]);
      const more = () => kept.flatMap((best, n) => (best ? chart.dot(...best, style("minus", n)) : []));
      chart.draw(errorPlot(curves.reverse(), { epochs, more }));
    };
    setTraining(true);
    say("Preparing the rows…");
    try {
      for await (const message of messages({ ...valuesOf(form), ignore: columns.ignored() }, signal)) {
        if (message.network) {
          epochs = message.epochs;
          $("notes").append(html("li", {}, `Network: ${message.network}.`));
          say("Training…");
        } else if (message.training) {
          members[message.member] = message;
          draw();
        } else if (message.result) {
          const { kept, command } = message.result;
          model = message.result.file;
          draw(kept);
          showResults(message.result);
          offer(command);
          const several = kept.length > 1 ? ` ${kept.length} networks, whose answers are averaged` : "";
          say(`Trained${several}.${kept[0] ? " A dot marks the epoch that is kept." : ""}`);
        }
      }
    } finally {
      if (!signal.aborted) setTraining(false);
      if (!signal.aborted && !$("score").hasChildNodes()) say("");
    }
  }

  const take = reported(async (chosen) => {
    if (!chosen) return;
    if (chosen.size > setup.most_bytes) throw new Refusal(setup.too_big);
    const bytes = await chosen.arrayBuffer().catch(() => {
      throw new Refusal(`${chosen.name} cannot be read. Choose a file, not a folder.`);
    });
    file = { name: chosen.name, bytes: new Blob([bytes]) };
    $("table-reading").reset();
    form.elements.task.value = "";
    await survey();
  });

  $("table-file").onchange = async ({ target }) => {
    const [chosen] = target.files;
    target.value = ""; // or choosing the same file again, after mending it, would do nothing
    await take(chosen);
  };
  panel.ondragover = panel.ondragleave = panel.ondrop = (event) => {
    event.preventDefault();
    panel.classList.toggle("dropping", event.type === "dragover");
    if (event.type === "drop") take(event.dataTransfer.files[0]);
  };
  $("table-reading").onchange = reported(() => file && survey());
  form.onsubmit = reported(async (event) => {
    event.preventDefault();
    if (!training) return train();
    work.abort();
    setTraining(false);
    say("Stopped.");
  });
  reset();
}
