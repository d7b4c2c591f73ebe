// The gallery and its plot. The address is the whole state of the view: controls edit it, and are set from it.
import { $, $$, element, fill, isTyping, load } from "./common.js";
import { drawPlot } from "./plot.js";

const [form, main, results, plot, peek] = ["#view", "#main", "#results", "#plot", "#peek"].map($);
const AXES = ["x", "y", "xlog", "ylog"];
const OF_PLOT = [...AXES, "colour", "frame", "plot"];
const OF_PLACE = form.dataset.placeKeys.split(" ");
const NOT_FILTERS = [...OF_PLOT, ...OF_PLACE, "sort", "descending"];
const drawnFor = new Map();
let released = Promise.resolve();

const pairs = () => [...new URLSearchParams(location.search)].filter(([, value]) => value);
const search = (given) => `?${new URLSearchParams(given)}`.replaceAll("%2C", ",");
const without = (keys) => pairs().filter(([key]) => !keys.includes(key));
const valuesOf = (name) => pairs().filter(([key]) => key === name).map(([, value]) => value);
const isNot = (key, value) => (pair) => pair[0] !== key || pair[1] !== value;
const controls = (part = form) => [...part.querySelectorAll("[name]")];

/** Go to a new address. Other galaxies start at their first page, and a change to the plot alone keeps the place. */
function go(next) {
  const chosen = (given) => search(given.filter(([key]) => ![...OF_PLOT, "page"].includes(key)).sort());
  if (chosen(next) !== chosen(pairs())) next = next.filter(([key]) => key !== "page");
  if (search([...next].sort()) === search(pairs().sort())) return;
  history.pushState(null, "", search(next));
  show();
}

const set = (key, value) => go([...without([key]), ...(value ? [[key, value]] : [])]);

function keepPlace() {
  const tile = document.activeElement.closest(".tiles a")?.pathname;
  history.replaceState({ top: main.scrollTop, window: scrollY, tile }, "");
}

/** A control replaces only the value that it shows, so that it never drops another filter. */
function edit({ name, value, type, checked, dataset }) {
  const old = type === "checkbox" ? value : dataset.shows;
  const kept = without(AXES.includes(name) ? ["frame"] : []).filter(isNot(name, old));
  go(value && (checked || type !== "checkbox") ? [...kept, [name, value]] : kept);
}

function addRange(key) {
  const column = [...$("#range-column").options].find((option) => option.value === key);
  if (!column || form.elements[`min.${key}`]) return;
  const row = $("#range").content.firstElementChild.cloneNode(true);
  row.ariaLabel = row.firstElementChild.textContent = column.text;
  for (const input of controls(row)) input.name += key;
  $("#ranges").append(row);
}

function remover([key, value]) {
  const axes = value.split(",", 2).map((axis) => axis.split("|")[0]).join(" and ");
  const words = key === "region" ? `A region of ${axes}` : `${key} = ${value}`;
  const button = element("button", { type: "button", title: "Remove this" }, `✕ ${words}`);
  if (key === "region") button.dataset.key = "x";
  button.addEventListener("click", () => go(pairs().filter(isNot(key, value))));
  return button;
}

/** Classes, whose controls come late, and what no control shows, such as a region or a mistake, get a remover. */
function setControls(part) {
  for (const [key] of pairs()) if (/^m(in|ax)\./.test(key)) addRange(key.slice(4));
  for (const control of controls(part)) {
    const values = valuesOf(control.name);
    if (control.type === "checkbox") control.checked = values.includes(control.value);
    else control.value = control.dataset.shows = values[0] ?? control.querySelector("[selected]")?.value ?? "";
    if (values.length) control.closest("details")?.setAttribute("open", "");
  }
  const held = new FormData(form);
  const others = without(OF_PLACE).filter(([key, value]) => key.startsWith("is.") || !held.getAll(key).includes(value));
  $("#others").replaceChildren(...others.map(remover));
  $("#reset-axes").hidden = !valuesOf("frame").length;
}

/** Whether a part has yet to be drawn for the address, less the keys that do not concern it. */
function isBehind(part, ignored) {
  const [old, now] = [drawnFor.get(part), search(without(ignored).sort())];
  drawnFor.set(part, now);
  return old !== now;
}

function setLinks() {
  for (const link of $$("[data-view], #results .tiles a")) link.search = search(pairs());
}

async function showTiles(areOthers) {
  await fill(results, `/gallery/tiles${search(without(OF_PLOT))}`);
  setLinks();
  if (!areOthers) return;
  const { top = 0, window = scrollY, tile } = history.state ?? {};
  $$(".tiles a").find((link) => link.pathname === tile)?.focus();
  main.scrollTop = top;
  scrollTo(0, window);
}

function showPlot(figure) {
  const hint = figure.data.length && !valuesOf("region").length ? " Draw round galaxies to see them." : "";
  $("#plot-note").textContent = figure.note + hint;
  return drawPlot(plot, figure, {
    choose: (region) => set("region", region),
    zoom: (frame) => set("frame", frame),
    open: (galaxy) => location.assign(`/galaxy/${galaxy}${location.search}`),
    point(galaxy, event) {
      peek.hidden = !galaxy;
      if (!galaxy) return;
      peek.src = `/galaxy/${galaxy}/colour.jpg`;
      Object.assign(peek.style, { left: `${event.clientX - 156}px`, top: `${Math.max(event.clientY - 156, 0)}px` });
    },
  });
}

async function show() {
  setLinks();
  await released; // leaving a box applies its filter, and what is being clicked must last until the click ends
  setControls();
  const fail = (note) => showPlot({ data: [], note });
  const isPlotDue = !form.elements.plot.checked && isBehind(plot, ["page", "sort", "descending"]);
  const areOthers = isBehind(results, OF_PLOT) || results.ariaBusy === "true";
  await Promise.all([
    (areOthers || isPlotDue) && showTiles(areOthers), // the catalog may have changed since
    isPlotDue && load(plot, `/gallery/plot${location.search}`, showPlot, fail),
  ]);
}

form.addEventListener("pointerdown", ({ target, button }) => {
  const typedIn = document.activeElement;
  if (button || !isTyping({ target: typedIn }) || target.closest("select")) return; // a menu swallows the release
  released = new Promise((done) => {
    for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => setTimeout(done), { once: true });
  });
  if (plot.contains(target)) typedIn.blur(); // which the plot would prevent
});
form.addEventListener("change", ({ target }) => target.name && edit(target));
form.addEventListener("submit", (event) => {
  event.preventDefault();
  drawnFor.clear(); // asking again shows what the catalog holds now
  show();
});
form.elements.where.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey) return;
  event.preventDefault();
  edit(event.target);
  form.requestSubmit();
});
form.addEventListener("click", ({ target }) => {
  if (target.dataset.page) set("page", target.dataset.page === "1" ? "" : target.dataset.page);
  if (target.id === "reset-axes") set("frame", "");
  if (target.matches("[data-clear]")) {
    $("#ranges").replaceChildren();
    go(pairs().filter(([key]) => NOT_FILTERS.includes(key)));
  }
  if (target.id === "add-range") {
    addRange($("#range-column").value);
    form.elements[`min.${$("#range-column").value}`].focus();
  }
  if (target.matches(".range button")) {
    target.parentElement.remove();
    go(without(controls(target.parentElement).map(({ name }) => name)));
  }
});
addEventListener("popstate", show);
for (const name of ["click", "scrollend"]) addEventListener(name, keepPlace, true);
await show();
// These come last, since in a large catalog they would hold up the rest.
for (const part of $$("[data-chips]")) {
  await fill(part, part.dataset.chips);
  setControls(part);
}
