// The gallery and its plot.
import { $, $$, fill, load } from "./common.js";
import * as view from "./view.js";

const { form, plot, OF_PLOT, pairs, search, without, isBehind, setControls } = view;
const results = $("#results");

function setLinks() {
  for (const link of $$("[data-view], #results .tiles a")) link.search = search(pairs());
}

async function showTiles(areOthers) {
  await fill(results, `/gallery/tiles${search(without(OF_PLOT))}`);
  setLinks();
  if (areOthers) view.returnToPlace();
}

const showPlot = (figure) =>
  view.showPlot(
    figure,
    (galaxy) => location.assign(`/galaxy/${galaxy}${location.search}`),
    (galaxy) => `/galaxy/${galaxy}/colour.jpg`,
  );

async function show() {
  setLinks();
  await view.clickEnded();
  setControls();
  const fail = (note) => showPlot({ data: [], note });
  const isPlotDue = !form.elements.plot.checked && isBehind(plot, ["page", "sort", "descending"]);
  const areOthers = isBehind(results, OF_PLOT) || results.ariaBusy === "true";
  await Promise.all([
    (areOthers || isPlotDue) && showTiles(areOthers), // the catalog may have changed since
    isPlotDue && load(plot, `/gallery/plot${location.search}`, showPlot, fail),
  ]);
}

form.elements.where.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey) return;
  event.preventDefault();
  view.edit(event.target);
  form.requestSubmit();
});
view.steer(show);
await show();
// These come last, since in a large catalog they would hold up the rest.
for (const part of $$("[data-chips]")) {
  await fill(part, part.dataset.chips);
  setControls(part);
}
