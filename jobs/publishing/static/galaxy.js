// A galaxy's card in the gallery, and its page. All text goes in as text, never as HTML.
import { draw, element } from "../../exploring/static/page.js";
import { search, without } from "../../exploring/static/view.js";
import { columns, pictureOf, release } from "./data.js";
import { counted } from "./plane.js";

export const part = (tag, className, ...children) =>
  element(tag, className ? { className } : {}, ...children.filter(Boolean));

export function linkTo(cards, row, className, ...children) {
  const link = part("a", className, ...children);
  link.dataset.galaxy = cards.id[row];
  link.href = search([...without(["galaxy"]), ["galaxy", cards.id[row]]]);
  return link;
}

export function keyed(control, key, ariaLabel) {
  if (key) control.dataset.key = key;
  return Object.assign(control, { ariaLabel });
}

function frame(cards, row, isLarge) {
  return part(
    "span",
    "frame",
    cards.width[row] ? element("img", { src: pictureOf(row, isLarge), alt: "" }) : part("span", "absent", "No picture"),
    cards.flagged[row] && part("span", "badge warning", "⚑ flagged"),
    cards.simulated[row] && part("span", "badge simulated", "SIMULATED"),
  );
}

export function card(cards, row, value) {
  const picture = frame(cards, row);
  if (value) picture.append(part("span", "badge value", value));
  const lines = [part("span", "name", cards.name[row]), part("span", "type", cards.type[row] || "no type")];
  return part("li", "", linkTo(cards, row, "", picture, ...lines));
}

function pager(cards, rows, row) {
  const place = rows.indexOf(row);
  const step = (by, sign, key, label) =>
    keyed(
      rows[place + by] === undefined ? part("a", "button", sign) : linkTo(cards, rows[place + by], "button", sign),
      key,
      label,
    );
  const where = part("span", "", `${counted(place + 1)} / ${counted(rows.length)}`);
  return place >= 0 &&
    part("nav", "pager", step(-1, "‹", "p", "Previous galaxy"), where, step(1, "›", "n", "Next galaxy"));
}

/** A column with the galaxy's `value`, or else the `flags` that account for its absence, or else the `reason`. */
function entry(page, key) {
  const facts = columns.get(key), held = page.values[facts.place];
  if (typeof held === "string") return { ...facts, value: held };
  const why = page.reasons[held];
  return { ...facts, [Array.isArray(why) ? "flags" : "reason"]: why };
}

function values(entries, areExplained) {
  const line = ({ key, label, meaning = "", value, flags, reason }) => [
    element("dt", { title: meaning && `${key}: ${meaning}` }, label),
    flags
      ? part("dd", "voided", part("span", "", "none: "), flags.join(", "))
      : element("dd", { title: reason ?? "" }, value ?? "–"),
    part(
      "dd",
      "meaning",
      meaning && part("code", "", key),
      ` ${meaning} `,
      areExplained && reason && part("em", "", reason),
    ),
  ];
  return part("dl", "values", ...entries.map((each) => part("div", "", ...line(each))));
}

const section = (heading, className, ...children) => part("section", className, part("h2", "", heading), ...children);

function gaps(entries) {
  const labels = new Map();
  for (const { label, flags, reason } of entries.filter((each) => each.flags || each.reason)) {
    const why = reason ?? `It is flagged ${flags.join(" and ")}: see above.`;
    labels.set(why, [...labels.get(why) ?? [], label]);
  }
  const told = [...labels].map(([why, own]) => part("p", "gap", why, " ", part("small", "", own.join(", "))));
  return told.length && section("Why values are missing", "gaps", ...told);
}

let areMeaningsShown = false;

/** Fill the article with a galaxy, which may be one of the chosen `rows`. */
export function showGalaxy(article, cards, rows, row, page) {
  const groups = Object.entries(release.headings).map((
    [heading, keys],
  ) => [heading, keys.map((key) => entry(page, key))]);
  const listed = new Set(Object.values(release.headings).flat());
  const isError = (key) => key.endsWith("_err") && columns.has(key.slice(0, -4));
  const others = [...columns.keys()].filter((key) => !listed.has(key) && !isError(key)).map((key) => entry(page, key));
  const filled = [...groups, ["Colours", page.colours.map(([label, value]) => ({ label, value }))]]
    .filter(([, entries]) => entries.some((each) => each.value));

  const place = rows.indexOf(row), atPage = Math.floor(place / release.sizes.page) + 1;
  const back = keyed(part("a", "button", "‹ All galaxies"), "g", null);
  back.href = search([...without(["galaxy", "page"]), ...(atPage > 1 ? [["page", atPage]] : [])]);
  const meanings = element("input", { type: "checkbox", id: "meanings", checked: areMeaningsShown });
  meanings.addEventListener("change", () => areMeaningsShown = meanings.checked);
  const facts = [cards.type[row], ...page.facts, cards.aliases[row] !== cards.name[row] && cards.aliases[row]].filter(
    Boolean,
  ).join(" · ");
  const caption = cards.width[row] && `${cards.width[row]}″ wide. North is up and east left, if its image has a WCS.`;
  const hasProfile = typeof page.profile !== "string";
  const profile = part("div", "profile", !hasProfile && part("span", "absent", page.profile));
  const flags = page.flags.map(([name, account]) => part("p", "", part("b", "", name), ` ${account}`));
  if (page.ruledOut) flags.unshift(part("p", "warning", `⚑ ${page.ruledOut}`));

  for (const old of article.querySelectorAll(".js-plotly-plot")) globalThis.Plotly.purge(old);
  article.replaceChildren(
    part("div", "toolbar", back, part("label", "tick end", meanings, "Explain each value"), pager(cards, rows, row)),
    part("h1", "", cards.name[row], " ", cards.simulated[row] && part("strong", "simulated", "SIMULATED")),
    part("p", "muted facts", facts),
    part(
      "div",
      "portrait",
      part("figure", "", frame(cards, row, true), part("figcaption", "", caption)),
      section("Light profile", "", profile),
      section("Flags", "flags", ...(flags.length ? flags : [part("p", "", "No flag is set.")])),
    ),
    part(
      "div",
      "groups",
      ...filled.map(([heading, entries]) => section(heading, "", values(entries))),
    ),
    gaps(groups.flatMap(([, entries]) => entries)) || "",
    part("details", "others", part("summary", "", "Every other column"), values(others, true)),
  );
  if (!hasProfile) return;
  return draw(
    profile,
    structuredClone({ ...page.profile, layout: { ...release.profileLayout, ...page.profile.layout } }),
  );
}
