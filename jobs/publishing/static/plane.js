// The figure of one column against another, which in the explorer is the server's work.
import { valuesOf } from "../../exploring/static/view.js";
import { release } from "./data.js";
import { axis, filtered, inRegion, outline } from "./selection.js";

const { layout, colours, mostPoints } = release.plane;
const MARGIN = 0.05;
const QUIET = { showlegend: false, hoverinfo: "none" };

export const counted = (count) => count.toLocaleString("en");
const chosen = (name) => valuesOf(name)[0] ?? release.usual[name];
const placeOn = ({ drawn, values }, row) => drawn(values[row]);

/** An axis reaches every one of the rows, unless a zoom gives it other ends. */
function rangeOf(along, rows, ends) {
  if (ends) return ends.map(along.drawn).sort((one, other) => one - other);
  const [low, high] = [Math.min, Math.max].map((pick) =>
    rows.map((row) => placeOn(along, row)).reduce((a, b) => pick(a, b))
  );
  const room = MARGIN * (high - low) || MARGIN * Math.abs(low) || 1;
  return [low - room, high + room];
}

function axisLayout({ label, isLog }, range) {
  const style = release.plane.axis;
  return { ...style, range, title: { ...style.title, text: label }, ...(isLog && { type: "log", tickformat: "~g" }) };
}

function colourAxis(shade, rows) {
  const sorted = Float64Array.from(rows, (row) => shade.values[row]).filter(Number.isFinite).sort();
  const [cmin, cmax] = [0.02, 0.98].map((share) => sorted[Math.floor(share * sorted.length)]);
  const colorbar = { ...layout.coloraxis.colorbar, title: { text: shade.label, side: "top" } };
  return { ...layout.coloraxis, colorbar, ...(cmax > cmin && { cmin, cmax }) };
}

/** Each point's `customdata` is its row plus one. Of many points an even share is drawn, and a zoom draws more. */
export async function plane() {
  const [frame, region, colour] = [outline("frame"), outline("region"), chosen("colour")];
  const [rows, isInside, shade, ...axes] = await Promise.all([
    filtered(),
    inRegion(),
    colour && colour !== "none" && axis(colour),
    ...["x", "y"].map((name) => axis((valuesOf(`${name}log`).length ? "log:" : "") + chosen(name))),
  ]);
  const [x, y] = axes;
  const valued = rows.filter((row) => axes.every(({ values }) => Number.isFinite(values[row])));
  const known = valued.filter((row) => axes.every((along) => Number.isFinite(placeOn(along, row))));
  if (!known.length) return { data: [], note: "No galaxy here has values that these axes can show." };
  const isZoomed = frame?.x === x.key && frame.y === y.key;
  const ranges = axes.map((along, i) => rangeOf(along, known, isZoomed && frame.corners.map((corner) => corner[i])));
  const framed = known.filter((row) =>
    ranges.every(([low, high], i) => placeOn(axes[i], row) >= low && placeOn(axes[i], row) <= high)
  );
  const count = Math.min(framed.length, mostPoints);
  const drawn = Array.from({ length: count }, (_, i) => framed[Math.floor(i * framed.length / count)]);

  const size = Math.min(Math.max(26 / count ** 0.25, 3.5), 9);
  const trace = (own, marker) => ({
    ...QUIET,
    mode: "markers",
    x: own.map((row) => x.values[row]),
    y: own.map((row) => y.values[row]),
    customdata: own.map((row) => row + 1),
    marker: { size, opacity: 0.9, ...marker },
  });
  const inside = drawn.filter(isInside), isShaded = (row) => Number.isFinite(shade.values[row]);
  const data = [trace(drawn.filter((row) => !isInside(row)), { color: colours.outside, size: 0.7 * size })];
  if (shade) {
    const shaded = inside.filter(isShaded);
    data.push(trace(inside.filter((row) => !isShaded(row)), { color: colours.unknown, symbol: "circle-open" }));
    data.push(trace(shaded, { color: shaded.map((row) => shade.values[row]), coloraxis: "coloraxis" }));
  } else data.push(trace(inside, { color: colours.plain }));
  if (region?.x === x.name && region.y === y.name) {
    const [across, up] = [0, 1].map((i) => [...region.corners, region.corners[0]].map((corner) => corner[i]));
    data.push({ ...QUIET, hoverinfo: "skip", x: across, y: up, mode: "lines", line: release.plane.outline });
  }

  const leftOut = {
    "without both values": rows.length - valued.length,
    "at or below zero, off a log axis": valued.length - known.length,
    "outside the zoom": known.length - framed.length,
  };
  const notes = [
    count < framed.length
      ? `${counted(count)} of ${counted(framed.length)} drawn, evenly; zoom in for more`
      : `${counted(count)} drawn`,
    ...Object.entries(leftOut).filter(([, many]) => many).map(([why, many]) => `${counted(many)} ${why}`),
  ];
  const own = {
    xaxis: axisLayout(x, ranges[0]),
    yaxis: axisLayout(y, ranges[1]),
    meta: { axes: `${x.name},${y.name}`, keys: `${x.key},${y.key}` },
    ...(shade && { coloraxis: colourAxis(shade, known) }),
  };
  return { data, layout: structuredClone({ ...layout, ...own }), note: `${notes.join("; ")}.` };
}
