// A release's site: the gallery or table with its plot, or one galaxy, as the address asks.
import { $, $$, element } from "../../exploring/static/page.js";
import * as view from "../../exploring/static/view.js";
import { cards, column, pageOf, pictureOf, release } from "./data.js";
import { card, keyed, linkTo, part, showGalaxy } from "./galaxy.js";
import { counted, plane } from "./plane.js";
import { ordered } from "./selection.js";

const { form, plot, OF_PLOT, pairs, search, valuesOf, without } = view;
const [results, article, title] = [$("#results"), $("#galaxy"), document.title];
const latest = new Map();

const alert = (message) => element("p", { className: "alert", role: "alert" }, message);

/** Work out what a part of the page shows. Later work for the same part overtakes earlier. */
async function renew(shown, work, put, fail) {
  const turn = {};
  latest.set(shown, turn);
  shown.ariaBusy = "true";
  const finish = await work().then((found) => () => put(found), (error) => () => fail(error.message));
  if (latest.get(shown) !== turn) return;
  shown.ariaBusy = "false";
  await finish();
}

function pager(page, last, hasKeys) {
  const step = (to, sign, key, label) => {
    const button = element("button", { type: "button", disabled: to < 1 || to > last }, sign);
    button.dataset.page = to;
    return keyed(button, hasKeys && key, label);
  };
  const where = part("span", "", `${counted(page)} / ${counted(last)}`);
  return last > 1 &&
    part("nav", "pager", step(page - 1, "‹", "p", "Previous page"), where, step(page + 1, "›", "n", "Next page"));
}

/** It has the usual columns, and any that the galaxies are sorted or cut by. */
async function table(known, rows, sort) {
  const cuts = pairs().flatMap(([key]) => key.match(/^(?:is|min|max)\.(.*)/)?.slice(1) ?? []);
  const keys = new Set(["name", ...valuesOf("sort"), ...cuts].filter((key) => !release.inTheTable.includes(key)));
  const shown = await Promise.all(
    [...release.inTheTable.slice(0, 1), ...keys, ...release.inTheTable.slice(1)].map(column),
  );
  const isDescending = valuesOf("descending").length > 0;
  const heading = ({ key, label, meaning }) => {
    const button = element("button", { type: "button", className: "link", title: meaning }, label);
    const reversed = key === sort && !isDescending ? [["descending", "1"]] : [];
    button.addEventListener("click", () => view.go([...without(["sort", "descending"]), ["sort", key], ...reversed]));
    return element("th", { ariaSort: key !== sort ? null : isDescending ? "descending" : "ascending" }, button);
  };
  const line = (row) => {
    const marks = [
      known.flagged[row] && part("small", "warning", " ⚑"),
      known.simulated[row] && part("small", "simulated", " SIMULATED"),
    ];
    const name = part("td", "", linkTo(known, row, "", known.name[row]), ...marks);
    return part("tr", "", name, ...shown.slice(1).map(({ text }) => part("td", "", text(row))));
  };
  return part(
    "div",
    "listing",
    part("table", "", part("thead", "", part("tr", "", ...shown.map(heading))), part("tbody", "", ...rows.map(line))),
  );
}

async function tiles(known, rows, sort) {
  const { text } = ["galaxy_id", "name", "hubble_t", "hubble_type"].includes(sort) ? {} : await column(sort);
  return part("ul", "tiles", ...rows.map((row) => card(known, row, text?.(row))));
}

async function listing() {
  const [known, rows] = await Promise.all([cards(), ordered()]);
  const size = release.sizes.page, last = Math.max(Math.ceil(rows.length / size), 1);
  const page = Math.min(Math.max(parseInt(valuesOf("page")[0]) || 1, 1), last);
  const whole = `${rows.length < release.total ? `of ${counted(release.total)} ` : ""}${
    release.total > 1 ? "galaxies" : "galaxy"
  }`;
  const count = element("h1", { id: "count", role: "status" }, `${counted(rows.length)} `, part("small", "", whole));
  const form = valuesOf("table").length ? table : tiles;
  const body = rows.length
    ? await form(known, rows.slice((page - 1) * size, page * size), valuesOf("sort")[0] ?? "galaxy_id")
    : part("p", "empty", "No galaxy passes all of these filters.");
  return [part("div", "toolbar", count, pager(page, last, true)), body, pager(page, last) || ""];
}

async function galaxy(id) {
  const [known, rows] = await Promise.all([cards(), ordered().catch(() => [])]);
  const row = known.id.indexOf(id);
  if (row < 0) throw new Error(`This release has no galaxy number ${id}.`);
  return [known, rows, row, await pageOf(row)];
}

function visit(address) {
  history.pushState(null, "", address);
  scrollTo(0, 0);
  show();
}

async function showPlot(figure) {
  const known = await cards();
  const open = (point) => visit(linkTo(known, point - 1).search);
  await view.showPlot(figure, open, (point) => known.width[point - 1] && pictureOf(point - 1));
}

async function show() {
  await view.clickEnded();
  const [id] = valuesOf("galaxy"), wasHidden = form.hidden;
  [form.hidden, article.hidden, $("#peek").hidden, document.title] = [Boolean(id), !id, true, title];
  if (id) {
    const put = (found) => {
      if (article.hidden) return;
      document.title = `${found[0].name[found[2]]} · ${title}`;
      return showGalaxy(article, ...found);
    };
    return renew(article, () => galaxy(id), put, (message) => article.replaceChildren(alert(message)));
  }
  view.setControls();
  if (view.isBehind(results, OF_PLOT)) {
    const put = (children) => (results.replaceChildren(...children), view.returnToPlace());
    await renew(results, listing, put, (message) => put([alert(message)]));
  } else if (wasHidden) view.returnToPlace();
  for (const link of $$("#results [data-galaxy]")) {
    link.search = search([...without(["galaxy"]), ["galaxy", link.dataset.galaxy]]);
  }
  if (form.hidden || form.elements.plot.checked || !view.isBehind(plot, ["page", "sort", "descending", "table"])) {
    return;
  }
  await renew(plot, plane, showPlot, (note) => view.showPlot({ data: [], note }));
}

// Following a link within the site keeps what has been loaded.
addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (link?.pathname !== location.pathname || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  visit(link.href);
});
view.steer(show);
show();
