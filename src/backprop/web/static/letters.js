// The Letters panel: which network is on show, and the buttons that move it through its training.

import { ask, bytesOf, latest } from "./api.js";
import { $, count, figure, labelSliders, pause, valuesOf } from "./dom.js";
import { Input } from "./letters-input.js";
import { Morph } from "./letters-morph.js";
import { Diagram } from "./letters-network.js";
import { Runs } from "./letters-runs.js";
import { takeaway } from "./takeaway.js";

const TICK = 60; // milliseconds between two sights of a run, at least
const LONGEST_TICK = 250; // a longer one is a hitch, and not made up for

/** Epochs a second. Later ones change less, so they go faster. */
const pace = (epoch) => 50 + 0.3 * epoch;

function statusOf({ epoch, errors, recognised, converged, ended, milestone }, letters) {
  if (!epoch) return "Untrained: the weights are small and random. Press Train.";
  const stage = converged ? "Converged at" : ended ? "Short of the target at" : "At";
  const since = milestone && recognised === letters ? `, first at epoch ${count(milestone)}` : "";
  return (
    `${stage} epoch ${count(epoch)}: ERMS ${figure(errors.y.at(-1), 4)}. ` +
    `Recognises ${recognised} of ${letters}${since}.`
  );
}

export function startLetters(setup) {
  const [form, timeline] = [$("letters-settings"), $("letters-epoch")];
  const relabel = labelSliders(form);
  let seed = 0;
  let playing = false;
  let wanted = 0; // the epoch to show next
  let shown = null; // the settings and the epoch on show, which is how the server knows a network
  let ended = false;

  const look = latest(async () => {
    if (!shown) return;
    const [network, { pixels, target }] = [shown, input];
    const answer = await ask("letters/look", { ...network, pixels, target });
    if (network.settings === shown.settings) diagram.showSignals(answer, pixels, target);
    if (network !== shown) look();
  });
  const input = new Input(setup, look);
  const diagram = new Diagram(setup.labels);
  const morph = new Morph(setup.labels, input, () => advance());
  const runs = new Runs(setup.target_error, restore);
  const offer = takeaway($("letters-takeaway"), "Train, and the same run appears here as a command.", {
    "letters.npz": async () => bytesOf((await ask("letters/model", shown)).file),
  });

  const advance = latest(async () => {
    const [run, epoch, { pixels, target }, began] = [runs.current, wanted, input, performance.now()];
    const asked = { settings: run.settings, epoch, pixels, target, ...morph.ends() };
    const answer = await ask("letters/run", asked).catch((error) => {
      play(false);
      throw error;
    });
    if (run !== runs.current) return;
    shown = { settings: run.settings, epoch: answer.epoch };
    show(answer, epoch === wanted);
    if (pixels === input.pixels) diagram.showSignals(answer.look, pixels, target);
    else look();
    if (!playing) return;
    // A slow computer shows fewer epochs, and keeps time free for answering the user.
    const busy = performance.now() - began;
    const tick = Math.max(TICK, 3 * busy);
    await pause(Math.min(tick - busy, LONGEST_TICK));
    const epochs = Math.round((pace(epoch) * Math.min(tick, LONGEST_TICK)) / 1000);
    if (playing && wanted === epoch) goTo(epoch + epochs);
  });

  function show(answer, upToDate) {
    runs.show(answer);
    diagram.showWeights(answer.weights);
    morph.show(answer.morph);
    offer(answer.command);
    $("letters-status").textContent = statusOf(answer, setup.labels.length);
    timeline.max = runs.current.reached;
    timeline.previousElementSibling.value = count(answer.epoch);
    if (upToDate) {
      timeline.value = wanted = answer.epoch;
      ended = answer.ended;
      play(playing && !ended);
    }
  }

  function play(on) {
    playing = on;
    $("letters-train").textContent = on ? "Pause" : ended ? "Replay" : "Train";
  }

  function goTo(epoch) {
    wanted = Math.min(epoch, setup.most_epochs);
    ended = false;
    advance();
  }

  function stopAt(epoch) {
    play(false);
    goTo(epoch);
  }

  function begin() {
    runs.begin({ ...valuesOf(form), ...(seed && { seed }) });
    goTo(0);
  }

  function restore(run) {
    for (const slider of form.querySelectorAll("input")) slider.value = run.settings[slider.name];
    seed = run.settings.seed ?? 0;
    relabel();
    runs.begin(run.settings);
    stopAt(run.reached);
  }

  $("letters-train").onclick = () => {
    play(!playing);
    if (playing) goTo(ended ? 0 : wanted + 1);
  };
  $("letters-step").onclick = () => stopAt(wanted + 1);
  $("letters-finish").onclick = () => stopAt(setup.most_epochs);
  timeline.oninput = () => stopAt(timeline.valueAsNumber);
  form.oninput = begin;
  $("letters-reseed").onclick = () => {
    seed += 1;
    begin();
  };
  begin();
}
