// Questions to the server. While it is away they are asked again and again, so every view recovers by itself.

import { pause } from "./page.js";

const RETRY_MS = 1000;

/** Sends "change" when the server goes or returns. */
export const connection = Object.assign(new EventTarget(), { isLost: false });

/** @param {boolean} isLost */
function note(isLost) {
  if (connection.isLost === isLost) return;
  connection.isLost = isLost;
  connection.dispatchEvent(new Event("change"));
}

/**
 * @template {keyof Answers} Topic
 * @param {Topic} topic @param {object} question @param {AbortSignal} signal
 * @returns {Promise<Answers[Topic]>}
 */
export async function ask(topic, question, signal) {
  for (;;) {
    const headers = { "Content-Type": "application/json" };
    const exchange = await fetch(`api/${topic}`, { method: "POST", headers, body: JSON.stringify(question), signal })
      .then(async (response) => ({ response, text: await response.text() }))
      .catch(() => null);
    signal.throwIfAborted();
    note(!exchange);
    if (exchange?.response.ok) return JSON.parse(exchange.text);
    if (exchange) throw new Error(exchange.text.startsWith("{") ? JSON.parse(exchange.text).error : exchange.text);
    await pause(RETRY_MS, signal);
    // A long question would keep the notice up until it is answered.
    if (topic !== "catalogue") await ask("catalogue", {}, signal);
  }
}
