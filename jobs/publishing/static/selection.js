// The rows that an address asks for, and their order. Its keys are those of the explorer's gallery.
import { pairs, valuesOf } from "../../exploring/static/view.js";
import { cards, column, release } from "./data.js";

const RADIANS = Math.PI / 180;
const given = (key) => valuesOf(key)[0]?.trim();

function number(text, what) {
  const value = text.trim() ? Number(text.replaceAll("−", "-")) : NaN;
  if (Number.isNaN(value)) throw new Error(`${what} must be a number such as 0.5, not “${text}”.`);
  return value;
}

/** RA and Dec in degrees, from degrees or from hours, minutes and seconds. */
function position(text) {
  const parts = text.replaceAll("−", "-").split(/[\s,:hdms°'"′″]+|(?<=\d)(?=[+-])/).filter(Boolean);
  const halves = [parts.slice(0, parts.length / 2), parts.slice(parts.length / 2)];
  const [ra, dec] = halves.map((half) => {
    if (half.slice(1).some((part) => !(part >= 0 && part < 60))) return NaN;
    return half.reduce((sum, part, i) => sum + Math.abs(part) / 60 ** i, 0) * (half[0]?.startsWith("-") ? -1 : 1);
  });
  const degrees = parts.length > 2 || /[h:]/.test(text) ? 15 * ra : ra;
  if ([2, 4, 6].includes(parts.length) && Math.abs(degrees) <= 360 && Math.abs(dec) <= 90) return [degrees, dec];
  throw new Error(`Cannot read the position “${text}”. Give RA and Dec as 229.525 42.746, or as 15:18:06 +42:44:45.`);
}

async function inCone(centre) {
  const radius = given("radius") ? number(given("radius"), "The radius") : release.radiusArcmin;
  if (!(radius > 0 && radius <= 10800)) throw new Error("The radius must be above 0 and at most 10,800 arcminutes.");
  const [[ra0, dec0], ra, dec] = [position(centre), (await column("ra")).values, (await column("dec")).values];
  const haversine = (degrees) => Math.sin(degrees * RADIANS / 2) ** 2;
  const [most, squeeze] = [haversine(radius / 60), Math.cos(dec0 * RADIANS)];
  return (row) =>
    haversine(dec[row] - dec0) + squeeze * Math.cos(dec[row] * RADIANS) * haversine(ra[row] - ra0) <= most;
}

async function named(part) {
  const { name, aliases } = await cards();
  const plain = (text) => text.normalize("NFD").toLowerCase().replace(/[\s_\p{M}]/gu, "");
  const wanted = plain(part);
  return (row) => [name[row], ...aliases[row].split(" ")].some((each) => plain(each).includes(wanted));
}

async function cut(test, key, text) {
  const { values, words, label } = await column(key);
  if (Boolean(words) !== (test === "is")) throw new Error(`${key} holds ${words ? "words" : "numbers"}.`);
  if (words) {
    const wanted = new Set(valuesOf(`is.${key}`).map((word) => words.indexOf(word)));
    return (row) => wanted.has(values[row]);
  }
  const [limit] = values.constructor.of(number(text, `The limit on ${label}`)); // rounded as the column is
  return test === "min" ? (row) => values[row] >= limit : (row) => values[row] <= limit;
}

/** A column as a direction on the plot, from "log:KEY" or "KEY". `drawn` gives a value's distance along it. */
export async function axis(text) {
  const isLog = text.startsWith("log:"), found = await column(text.replace(/^log:/, ""));
  if (found.words) throw new Error(`${found.key} holds words, and cannot be plotted.`);
  return { ...found, isLog, name: text, drawn: isLog ? (value) => (value > 0 ? Math.log10(value) : NaN) : Number };
}

/** A region or a zoom of the plot: the names of its axes, and its corners. */
export function outline(key) {
  if (!given(key)) return;
  const [x, y, ...rest] = given(key).split(",");
  const numbers = rest.map(Number), corners = numbers.flatMap((n, i) => (i % 2 ? [[numbers[i - 1], n]] : []));
  if (corners.length >= 2 && numbers.every(Number.isFinite)) return { x, y, corners };
  throw new Error(`The address has a broken ${key}. Clear it, and draw it on the plot again.`);
}

/** Whether a row is within the region that was drawn on the plot. */
export async function inRegion() {
  const region = outline("region");
  if (!region) return () => true;
  const [x, y] = await Promise.all([axis(region.x), axis(region.y)]);
  const corners = region.corners.map(([across, up]) => [x.drawn(across), y.drawn(up)]);
  return (row) => {
    const across = x.drawn(x.values[row]), up = y.drawn(y.values[row]);
    return corners.reduce((isInside, [x1, y1], i) => {
      const [x0, y0] = corners.at(i - 1);
      return isInside !== (y0 > up !== y1 > up && across < x0 + (x1 - x0) * (up - y0) / (y1 - y0));
    }, false);
  };
}

/** The rows that pass every filter but the region. */
export async function filtered() {
  const tests = await Promise.all(
    pairs().map(async ([key, value]) => {
      const [, test, name] = key.match(/^(is|min|max)\.(.*)/) ?? [];
      if (test) return cut(test, name, value);
      if (key === "name") return named(value);
      if (key === "cone") return inCone(value);
      if (key !== "usable") return;
      const [{ flagged }, { values }] = await Promise.all([cards(), column("flags")]);
      return (row) => !flagged[row] && values[row] >= 0;
    }),
  );
  return tests.filter(Boolean).reduce((rows, test) => rows.filter(test), [...Array(release.total).keys()]);
}

/** The chosen rows in their order. Those without a value to sort by are last. */
export async function ordered() {
  const sign = given("descending") ? -1 : 1;
  const [rows, isInside, { values }] = await Promise.all([
    filtered(),
    inRegion(),
    column(given("sort") ?? "galaxy_id"),
  ]);
  const rank = values.map((value) => (Number.isNaN(value) ? Infinity : sign * value));
  return rows.filter(isInside).sort((one, other) => rank[one] - rank[other] || 0);
}
