// What the explorer shares with a release's site: elements, keys, and the plot library. It asks nothing of a server.

export const $ = (selector) => document.querySelector(selector);
export const $$ = (selector) => [...document.querySelectorAll(selector)];

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

let library;

export async function draw(part, figure, options = {}) {
  const src = document.documentElement.dataset.plotly;
  library ??= new Promise((onload) => document.head.append(element("script", { src, onload })));
  await library;
  const config = { responsive: true, displaylogo: false, displayModeBar: false, showTips: false, ...options };
  return globalThis.Plotly.react(part, figure.data, figure.layout, config);
}

export const isTyping = (event) =>
  event.target.matches("textarea, select, input:not([type=checkbox], [type=radio], [type=range])");

const inUse = (selector) => $$(selector).filter((each) => !each.closest("[hidden], [inert]"));

function moveAmongTiles(event) {
  const links = inUse(".tiles a");
  const place = links.indexOf(event.target);
  if (!links.length || (place < 0 && (!$("#results") || event.target.matches("input")))) return;
  const columns = getComputedStyle((links[place] ?? links[0]).closest(".tiles")).gridTemplateColumns.split(" ").length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
  links[place < 0 ? 0 : place + step]?.focus();
  event.preventDefault();
}

addEventListener("keydown", (event) => {
  if (event.key === "Escape" && isTyping(event)) event.target.blur();
  if (event.ctrlKey || event.metaKey || event.altKey || isTyping(event)) return;
  if (event.key.startsWith("Arrow")) return moveAmongTiles(event);
  if (event.repeat && event.key === "Enter") event.preventDefault(); // a held key must not act on galaxies unseen
  const control = inUse("[data-key]").find((each) => each.dataset.key === event.key.toLowerCase());
  if (!control) return;
  event.preventDefault();
  if (event.repeat) return;
  control.type === "search" ? control.focus() : control.click();
});

// A menu that was used by the mouse hands the keys back.
let isByMouse;
for (const name of ["pointerdown", "keydown"]) addEventListener(name, () => isByMouse = name !== "keydown", true);
addEventListener("change", ({ target }) => isByMouse && target.matches("select") && target.blur());

for (const [name, broken] of [["error", true], ["load", false]]) {
  document.addEventListener(name, ({ target }) => target.parentElement?.classList.toggle("broken", broken), true);
}
