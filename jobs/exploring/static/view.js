// A gallery's controls, in the explorer and in a release's site. The address is the whole state of the view: controls
// edit it, and are set from it.
import { $, $$, element, isTyping } from "./page.js";
import { drawPlot } from "./plot.js";

export const form = $("#view");
export const plot = $("#plot");
const [main, peek] = ["#main", "#peek"].map($);
const AXES = ["x", "y", "xlog", "ylog"];
export const OF_PLOT = [...AXES, "colour", "frame", "plot"];
const OF_PLACE = form.dataset.placeKeys.split(" ");
const NOT_FILTERS = [...OF_PLOT, ...OF_PLACE, "sort", "descending"];
const drawnFor = new Map();
let show;
let released = Promise.resolve();

export const pairs = () => [...new URLSearchParams(location.search)].filter(([, value]) => value);
export const search = (given) => `?${new URLSearchParams(given)}`.replaceAll("%2C", ",");
export const without = (keys) => pairs().filter(([key]) => !keys.includes(key));
export const valuesOf = (name) => pairs().filter(([key]) => key === name).map(([, value]) => value);
const isNot = (key, value) => (pair) => pair[0] !== key || pair[1] !== value;
const controls = (part = form) => [...part.querySelectorAll("[name]")];

/** Go to a new address. Other galaxies start at their first page, and a change to the plot alone keeps the place. */
export function go(next) {
  const chosen = (given) => search(given.filter(([key]) => ![...OF_PLOT, ...OF_PLACE].includes(key)).sort());
  if (chosen(next) !== chosen(pairs())) next = next.filter(([key]) => key !== "page");
  if (search([...next].sort()) === search(pairs().sort())) return;
  history.pushState(null, "", search(next));
  show();
}

export const set = (key, value) => go([...without([key]), ...(value ? [[key, value]] : [])]);

function keepPlace() {
  const tile = document.activeElement.closest("[data-galaxy]")?.dataset.galaxy;
  history.replaceState({ top: main.scrollTop, window: scrollY, tile }, "");
}

export function returnToPlace() {
  const { top = 0, window = scrollY, tile } = history.state ?? {};
  $$("[data-galaxy]").find((link) => link.dataset.galaxy === tile)?.focus();
  main.scrollTop = top;
  scrollTo(0, window);
}

/** A control replaces only the value that it shows, so that it never drops another filter. */
export function edit({ name, value, type, checked, dataset }) {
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
export function setControls(part) {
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
export function isBehind(part, ignored) {
  const [old, now] = [drawnFor.get(part), search(without(ignored).sort())];
  drawnFor.set(part, now);
  return old !== now;
}

export function showPlot(figure, open, pictureOf) {
  const hint = figure.data.length && !valuesOf("region").length ? " Draw round galaxies to see them." : "";
  $("#plot-note").textContent = figure.note + hint;
  return drawPlot(plot, figure, {
    choose: (region) => set("region", region),
    zoom: (frame) => set("frame", frame),
    open,
    point(galaxy, event) {
      const source = galaxy && pictureOf(galaxy);
      peek.hidden = !source;
      if (!source) return;
      peek.src = source;
      Object.assign(peek.style, { left: `${event.clientX - 156}px`, top: `${Math.max(event.clientY - 156, 0)}px` });
    },
  });
}

/** Leaving a box applies its filter, and what is being clicked must last until the click ends. */
export const clickEnded = () => released;

/** Have the controls and the Back button call a function that shows what the address asks for. */
export function steer(shower) {
  show = shower;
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
}
