// The release's data. Each part is a script, which is loaded when it is first needed.
import { element } from "../../exploring/static/page.js";

export const release = globalThis.release;
export const columns = new Map(release.columns.map((facts, place) => [facts.key, { ...facts, place }]));

const address = (path) => `site/${path}?v=${document.documentElement.dataset.version}`;
const [asked, waiting] = [new Map(), new Map()];
globalThis.morphcat = (name, json) => waiting.get(name)(JSON.parse(json));

function load(name, unpack = (data) => data) {
  const start = (arrive, fail) => {
    waiting.set(name, arrive);
    const script = element("script", { src: address(`${name}.js`) });
    script.onload = script.onerror = () => {
      script.remove();
      fail(new Error(`site/${name}.js cannot be read. Keep the release's folder whole, and then reload this page.`));
    };
    document.head.append(script);
  };
  if (!asked.has(name)) asked.set(name, new Promise(start).then(unpack));
  return asked.get(name);
}

/** A list by row of each of: id, name, aliases, type, flagged, simulated, and the width of its picture if it has one. */
export const cards = () => load("cards");

/** Its facts, its `values` by row, and `text(row)`. Text is held as places in `words`, and NaN is a missing value. */
export function column(key) {
  const facts = columns.get(key);
  if (!facts) throw new Error(`This release has no column “${key}”. Choose one from the list.`);
  return load(`columns/${facts.place}`, ({ values: packed, bytes, words, shown }) => {
    const raw = atob(packed), { buffer } = new Uint8Array(raw.length).map((_, i) => raw.charCodeAt(i));
    const values = new (bytes === 4 ? Float32Array : Float64Array)(buffer);
    let printed;
    const text = (row) => (words ? words[values[row]] : (printed ??= shown.split("|"))[row]) || "–";
    return { ...facts, values, words, text };
  });
}

export async function pageOf(row) {
  const { pages, reasons } = await load(`galaxies/${Math.floor(row / release.sizes.chunk)}`);
  return { ...pages[row % release.sizes.chunk], reasons };
}

export function pictureOf(row, isLarge) {
  const { folder, pictures } = release.sizes;
  return address(`pictures/${Math.floor(row / folder)}/${row}-${pictures.at(isLarge ? -1 : 0)}.jpg`);
}
