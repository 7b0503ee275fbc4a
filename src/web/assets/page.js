// What all views share: building elements, asking the server, and the address bar.

const SVG = "http://www.w3.org/2000/svg";

/** Strings among the children become text nodes, so no name or config is ever read as markup. */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat().filter((child) => child != null && child !== false));
  return element;
}

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) => fill(document.createElementNS(SVG, tag), attributes, children);

export const field = (label, ...controls) => html("label", { class: "field" }, html("span", {}, label), ...controls);

export const button = (label, onclick, attributes = {}) => html("button", { type: "button", onclick, ...attributes }, label);

export const percent = (share) => `${(100 * share).toFixed(1)}%`;

export async function ask(topic, question, signal) {
  const response = await fetch(`api/${topic}`, { method: "POST", body: JSON.stringify(question), signal }).catch((error) => {
    throw signal?.aborted ? error : new Error("The server does not answer. Is `trainer serve` still running?");
  });
  const isJson = response.headers.get("content-type") === "application/json";
  const answer = isJson ? await response.json() : { error: await response.text() };
  signal?.throwIfAborted();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

export function pause(milliseconds, signal) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds)).then(() => signal.throwIfAborted());
}

/** Runs one task at a time: starting another, or leaving the view, cancels it. */
export function latestOnly(leaving, onError) {
  let current = new AbortController();
  leaving.addEventListener("abort", () => current.abort());
  return (task) => {
    current.abort();
    const { signal } = (current = new AbortController());
    task(signal).catch((error) => signal.aborted || onError(error));
  };
}

/** Keeps a view's state in the address, so that the link reopens it. */
export function remember(view, state) {
  const address = `#${view}?${new URLSearchParams(state)}`;
  history.replaceState(null, "", address);
  document.querySelector(`nav a[href^="#${view}"]`).setAttribute("href", address);
}
