// Talking to the server, and telling the user when that fails.

import { $ } from "./dom.js";

const GONE = "The server does not answer. Start `backprop serve` again, and go on where you were.";

/** A failure whose message is meant for the user. */
export class Refusal extends Error {}

function lost(error) {
  throw error.name === "AbortError" ? error : new Refusal(GONE);
}

async function post(path, body, signal) {
  const response = await fetch(`/api/${path}`, { method: "POST", body, signal }).catch(lost);
  if (!response.ok) throw new Refusal((await response.json().catch(() => ({}))).error ?? response.statusText);
  if ($("problem").textContent === GONE) $("problem").hidden = true;
  return response;
}

export async function ask(path, message = {}) {
  const body = message instanceof Uint8Array ? message : JSON.stringify(message);
  return (await post(path, body)).json().catch(lost);
}

/** The messages of a long answer, as they come. Aborting `signal` ends the server's work. */
export async function* listen(path, message, bytes, signal) {
  const query = new URLSearchParams({ asked: JSON.stringify(message) });
  const response = await post(`${path}?${query}`, bytes, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part; !(part = await reader.read().catch(lost)).done; ) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    for (const line of lines) {
      signal.throwIfAborted();
      const heard = JSON.parse(line);
      if (heard.error) throw new Refusal(heard.error);
      yield heard;
    }
  }
}

/** `work`, with its refusals shown at the top of the page. */
export function reported(work) {
  return async (...values) => {
    try {
      await work(...values);
    } catch (error) {
      if (error.name === "AbortError") return;
      if (!(error instanceof Refusal)) throw error;
      $("problem").textContent = error.message;
      $("problem").hidden = false;
    }
  };
}

/** `work`, never twice at once. However often it is called meanwhile, it then runs once more. */
export function latest(work) {
  let busy = false;
  let again = false;
  return async () => {
    again = true;
    if (busy) return;
    busy = true;
    try {
      while (again) {
        again = false;
        await reported(work)();
      }
    } finally {
      busy = false;
    }
  };
}

export function bytesOf(base64) {
  const text = atob(base64);
  return new Uint8Array(text.length).map((_, n) => text.charCodeAt(n));
}
