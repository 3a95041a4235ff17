// What both pages need. Text from the bus only ever becomes a text node.

export const byId = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const table = (heads, rows) =>
  html("table", {},
    html("tr", {}, heads.map((head) => html("th", {}, head))),
    rows.map((row) => html("tr", {}, row.map((cell) => html("td", {}, cell)))));

// Each priority has a shape and a word as well as a colour.
const SHAPES = { alarm: "▲", warning: "●", caution: "■" };
export const badge = (priority, words = priority.toUpperCase()) =>
  html("span", { class: `badge ${priority in SHAPES ? priority : ""}` }, `${SHAPES[priority] ?? "?"} ${words}`);

export const duration = (s) =>
  s < 90 ? `${Math.round(s)} s` : s < 5400 ? `${Math.round(s / 60)} min` : `${Math.round(s / 3600)} h`;
// Never rounded up to certainty.
export const percent = (p) => (p > 0.99 ? "over 99 %" : `${Math.round(100 * p)} %`);

// Redraws only on a change, so that a button is not replaced under a finger.
const drawn = new Map();
export function redraw(id, data, draw) {
  const key = JSON.stringify(data);
  if (drawn.get(id) === key) return;
  drawn.set(id, key);
  try {
    byId(id).replaceChildren(...[draw(data)].flat().filter(Boolean));
  } catch {
    byId(id).replaceChildren(badge("warning", "UNREADABLE DATA"));
  }
}

export function lost(words) {
  byId("lost").hidden = !words;
  byId("lost").textContent = words ?? "";
}

export async function follow(path, everyMs, show, onLost) {
  try {
    const response = await fetch(path, { signal: AbortSignal.timeout(4000) });
    show(await response.json());
  } catch {
    onLost();
  }
  setTimeout(follow, everyMs, path, everyMs, show, onLost);
}

function usePalette(name) {
  document.documentElement.dataset.palette = name;
  byId("palette").textContent = name === "night" ? "Day palette" : "Night palette";
}
usePalette(localStorage.palette ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "night" : "day"));
byId("palette").onclick = () =>
  usePalette((localStorage.palette = document.documentElement.dataset.palette === "night" ? "day" : "night"));
