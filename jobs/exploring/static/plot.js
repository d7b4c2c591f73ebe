// Drawing a plot of galaxies, and telling what the user does on it. It asks nothing of a server.
import { draw } from "./page.js";

const TOOLS = {
  displayModeBar: true,
  modeBarButtons: [["lasso2d", "select2d", "zoom2d", "pan2d"]],
  doubleClick: "autosize",
};
const MOST_CORNERS = 80; // which keeps the address short

const outline = (axes, x, y) =>
  [axes, ...x.flatMap((across, i) => [across, y[i]]).map((n) => +n.toPrecision(9))].join();

function region(plot, { range, lassoPoints }) {
  const { x, y } = lassoPoints ?? { x: [0, 1, 1, 0].map((i) => range.x[i]), y: [0, 0, 1, 1].map((i) => range.y[i]) };
  const isKept = (_, i) => i % Math.ceil(x.length / MOST_CORNERS) === 0;
  return outline(plot.layout.meta.axes, x.filter(isKept), y.filter(isKept));
}

function frame({ layout }) {
  const ends = ({ range, type }) => range.map((end) => (type === "log" ? 10 ** end : end));
  return layout.xaxis.autorange ? "" : outline(layout.meta.keys, ends(layout.xaxis), ends(layout.yaxis));
}

/** `on` has the functions choose(region), zoom(frame), open(galaxy) and point(galaxy, event), and is taken once. */
export async function drawPlot(plot, figure, on) {
  plot.style.visibility = figure.data.length ? "" : "hidden";
  if (!figure.data.length) return;
  figure.layout.dragmode = plot.layout?.dragmode ?? "lasso";
  figure.layout.selectionrevision = performance.now(); // the figure has the outline of its own region
  await draw(plot, figure, TOOLS);
  if (plot.dataset.isHeard) return;
  plot.dataset.isHeard = true;
  plot.on("plotly_selected", (event) => (event?.range || event?.lassoPoints) && on.choose(region(plot, event)));
  plot.on("plotly_relayout", (change) => Object.keys(change).some((key) => /range/.test(key)) && on.zoom(frame(plot)));
  plot.on("plotly_click", ({ points }) => on.open(points[0].customdata));
  plot.on("plotly_hover", ({ points, event }) => on.point(points[0].customdata, event));
  plot.on("plotly_unhover", () => on.point());
}
