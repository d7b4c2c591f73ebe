// The gallery and its plot. The form is the whole state of the view, and the address is a copy of the form.
import { $, $$, draw, fill, load } from "./common.js";

const form = $("#view");
const { region, plot: hidden } = form.elements;
const [results, plot, note, peek] = ["#results", "#plot", "#plot-note", "#peek"].map($);
const TOOLS = { displayModeBar: true, modeBarButtons: [["lasso2d", "select2d", "zoom2d", "pan2d", "resetScale2d"]] };
let plotted;

function query(page) {
  const pairs = [...new FormData(form)].filter(([name, value]) => value && value !== form[name].dataset?.usual);
  return String(new URLSearchParams(page > 1 ? [...pairs, ["page", page]] : pairs)).replaceAll("%2C", ",");
}

async function show(page = 1, refresh = false) {
  const search = query(page);
  if (`?${search}` !== location.search) {
    history[plotted === undefined ? "replaceState" : "pushState"](null, "", `?${search}`);
  }
  for (const link of $$("[data-view]")) link.search = search;
  $("#clear-region").hidden = !region.value;
  const filled = fill(results, `/gallery/tiles?${search}${refresh ? "&refresh=1" : ""}`);
  if (refresh) await filled;
  if ((refresh || plotted !== query()) && !hidden.checked) {
    load(plot, `/gallery/plot?${query()}`, showPlot, (message) => showPlot({ data: [], note: message }));
  }
  plotted = query();
  await filled;
  $("#main").scrollTop = 0;
}

async function showPlot(figure) {
  note.textContent = figure.note + (figure.data.length && !region.value ? " Draw round galaxies to see them." : "");
  plot.style.visibility = figure.data.length ? "" : "hidden";
  if (!figure.data.length) return;
  const isFirst = !plot.on;
  figure.layout.dragmode = plot.layout?.dragmode ?? "lasso";
  figure.layout.selectionrevision = performance.now(); // the server draws the region that it used
  await draw(plot, figure, TOOLS);
  if (!isFirst) return;
  plot.on("plotly_selected", choose);
  plot.on("plotly_click", ({ points }) => location.assign(`/galaxy/${points[0].customdata}?${query()}`));
  plot.on("plotly_hover", ({ points, event }) => {
    Object.assign(peek, { src: `/galaxy/${points[0].customdata}/colour.jpg`, hidden: false });
    Object.assign(peek.style, { left: `${event.clientX - 156}px`, top: `${event.clientY - 156}px` });
  });
  plot.on("plotly_unhover", () => (peek.hidden = true));
}

function choose(event) {
  const { range, lassoPoints } = event ?? {};
  if (!range && !lassoPoints) return;
  const { x, y } = lassoPoints ?? { x: [0, 1, 1, 0].map((i) => range.x[i]), y: [0, 0, 1, 1].map((i) => range.y[i]) };
  const every = Math.ceil(x.length / 80); // which keeps the address short
  const corners = x.flatMap((across, i) => (i % every ? [] : [across, y[i]]));
  region.value = [plot.layout.meta, ...corners.map((value) => Number(value.toPrecision(7)))];
  show();
}

function addRange() {
  const column = $("#range-column").selectedOptions[0];
  if (!form[`min.${column.value}`]) {
    const row = $("#range").content.firstElementChild.cloneNode(true);
    row.ariaLabel = row.firstElementChild.textContent = column.text;
    for (const input of row.querySelectorAll("input")) input.name += column.value;
    $("#ranges").append(row);
  }
  $(`[name="min.${column.value}"]`).focus();
}

form.addEventListener("change", ({ target }) => target.name && show());
form.addEventListener("submit", (event) => {
  event.preventDefault();
  show();
});
form.where.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey) return;
  event.preventDefault();
  show();
});
form.addEventListener("click", ({ target }) => {
  if (target.dataset.page) show(Number(target.dataset.page));
  if (target.id === "refresh") show(1, true);
  if (target.id === "add-range") addRange();
  if (target.id === "clear-region") region.value = "";
  if (target.matches(".range button")) target.parentElement.remove();
  if (target.matches("#clear-region, .range button")) show();
});
addEventListener("popstate", () => location.hash || location.reload());
show(Number(new URLSearchParams(location.search).get("page")));
