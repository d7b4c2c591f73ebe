// The gallery and its plot.
import { $, $$, ask, fill, load } from "./common.js";
import * as view from "./view.js";

const { form, plot, OF_PLOT, pairs, search, without, isBehind, setControls } = view;
const [results, sent] = ["#results", "#sent"].map($);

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

async function send({ target }) {
  const say = (className, textContent) => Object.assign(sent, { className, textContent, hidden: false });
  target.closest("details").open = false;
  target.disabled = true;
  say("note", "Sending…");
  await ask(`/samp${location.search}`, { body: {} }).then(
    ({ message }) => say("note", message),
    ({ message }) => say("alert", message),
  );
  target.disabled = false;
}

async function show() {
  setLinks();
  await view.clickEnded();
  setControls();
  sent.hidden = true;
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
$("#samp").addEventListener("click", send);
view.steer(show);
await show();
// These come last, since in a large catalog they would hold up the rest.
for (const part of $$("[data-chips]")) {
  await fill(part, part.dataset.chips);
  setControls(part);
}
