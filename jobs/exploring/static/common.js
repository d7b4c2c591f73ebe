// What every screen shares: asking the server, parts that load late, keys, and the plot library.

export const $ = (selector) => document.querySelector(selector);
export const $$ = (selector) => [...document.querySelectorAll(selector)];

/** The server's answer, or an Error in its words. A body makes the request a POST of JSON. */
export async function ask(url, { body, ...options } = {}) {
  if (body) {
    Object.assign(options, { method: "POST", body: JSON.stringify(body) });
    options.headers = { "Content-Type": "application/json" };
  }
  const response = await fetch(url, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The explorer does not answer. Is it still running?");
  });
  const answer = await (response.headers.get("Content-Type")?.includes("json") ? response.json() : response.text());
  if (!response.ok) throw Object.assign(new Error(answer.message ?? answer), { answer, status: response.status });
  return answer;
}

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const underway = new WeakMap();

/** Ask for what a part of the page shows. A later request for the same part overtakes an earlier one. */
export async function load(part, url, show, fail, body) {
  underway.get(part)?.abort();
  const controller = new AbortController();
  underway.set(part, controller);
  // Firefox ends a page's requests as a link is followed, with the error of a server that has stopped.
  addEventListener("beforeunload", () => controller.abort(), { signal: controller.signal });
  part.ariaBusy = "true";
  try {
    await show(await ask(url, { body, signal: controller.signal }));
  } catch (error) {
    if (error.name === "AbortError") return;
    fail(error.message);
  }
  if (underway.get(part) === controller) part.ariaBusy = "false";
}

const filledWith = new WeakMap();

/** Fill a part with HTML, which the server's templates have escaped. The same HTML again leaves it untouched. */
export function fill(part, url) {
  const put = (html) => {
    if (filledWith.get(part) !== html) part.innerHTML = html;
    filledWith.set(part, html);
  };
  const fail = (message) => put(element("p", { className: "alert", role: "alert" }, message).outerHTML);
  return load(part, url, put, fail);
}

let library;

export async function draw(part, figure, options = {}) {
  library ??= new Promise((onload) => document.head.append(element("script", { src: "/static/plotly.js", onload })));
  await library;
  const config = { responsive: true, displaylogo: false, displayModeBar: false, showTips: false, ...options };
  return globalThis.Plotly.react(part, figure.data, figure.layout, config);
}

export const isTyping = (event) =>
  event.target.matches("textarea, select, input:not([type=checkbox], [type=radio], [type=range])");

function moveAmongTiles(event) {
  const links = $$(".tiles a");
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
  const control = $$("[data-key]").find((each) => each.dataset.key === event.key.toLowerCase());
  if (!control || control.closest("[hidden], [inert]")) return;
  event.preventDefault();
  if (event.repeat) return;
  control.type === "search" ? control.focus() : control.click();
});

// A menu that was used by the mouse hands the keys back.
let isByMouse;
for (const name of ["pointerdown", "keydown"]) addEventListener(name, () => isByMouse = name !== "keydown", true);
addEventListener("change", ({ target }) => isByMouse && target.matches("select") && target.blur());

/** This tab's name. It is stored only between pages, since a tab that is duplicated gets a copy of the storage. */
export const tab = sessionStorage.tab ?? crypto.randomUUID();
addEventListener("pageshow", () => delete sessionStorage.tab);
addEventListener("pagehide", () => sessionStorage.tab = tab);

for (const [name, broken] of [["error", true], ["load", false]]) {
  document.addEventListener(name, ({ target }) => target.parentElement?.classList.toggle("broken", broken), true);
}

// The cookie now holds the secret, so the address can be bookmarked or shown without it.
const address = new URL(location);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}
// One at a time, so that a slow part holds up none above it.
$$("[data-load]").reduce((last, part) => last.then(() => fill(part, part.dataset.load)), Promise.resolve());
