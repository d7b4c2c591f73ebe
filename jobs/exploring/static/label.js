// Labelling. The next galaxy shows at once, while labels are stored one after another behind it.
// Only a key or a click changes the galaxy on show. What can be undone is in the database, under this tab's name.
import { $, $$, ask, element, tab } from "./common.js";

const form = $("#settings");
const VIEWS = { near: "brightness=0.5", core: "zoom=1.3&brightness=-1", far: "zoom=-0.6&brightness=2.5" };
const AHEAD = 3;
const problems = new Map(); // by galaxy, each until something else is done with that galaxy
let sitting; // one source's work on one queue
let saving = Promise.resolve(), unsaved = 0, note = "";

const picture = (galaxy, view) => `/galaxy/${galaxy.id}/colour.jpg?v=${galaxy.version}&large=1&${VIEWS[view]}`;
const standing = () => sitting.steps.filter((step) => !step.isUndone);

function show() {
  const { source, queue, left, isWhole } = sitting;
  const [galaxy] = queue;
  const edits = standing().filter((step) => step.label || step.edit);
  const latest = new Map(edits.map((step) => [step.galaxy.id, step]));
  const labelled = edits.filter((step) => step.label && latest.get(step.galaxy.id) === step);
  const passed = new Set(standing().map((step) => step.galaxy.id));
  for (const { id } of queue) passed.delete(id);
  const toGo = Math.max((left ?? 0) - passed.size, queue.length).toLocaleString("en");
  $("#progress").textContent = `${labelled.length} labelled, ${toGo} to go${unsaved ? ", saving…" : ""}`;
  const notice = [...problems.values()].reverse().join("\n") || note;
  Object.assign($("#notice"), { textContent: notice, hidden: !notice, className: problems.size ? "alert" : "note" });
  $("#desk").hidden = !galaxy;
  $("#idle").hidden = Boolean(galaxy);
  const waiting = unsaved ? "Looking for more…" : "Press Start to go on.";
  $("#idle").textContent = isWhole ? `No galaxy here is left for ${source} to label.` : waiting;
  $("#trail").hidden = false;
  $("#undo").disabled = !standing().length;
  $("#skip").disabled = !galaxy;
  $("#recent").replaceChildren(
    ...labelled.slice(-12).reverse().map(({ galaxy, label }) =>
      element("li", {}, element("img", { src: picture(galaxy, "near"), alt: galaxy.name }), label)
    ),
  );
  if (!galaxy) return;
  for (const view in VIEWS) {
    // A new element is blank while it loads, where the old one would go on showing the last galaxy.
    const [old, src] = [$(`#${view}`), picture(galaxy, view)];
    if (old.getAttribute("src") !== src) old.replaceWith(element("img", { id: view, alt: old.alt, src }));
    for (const later of queue.slice(1, AHEAD + 1)) element("img", { src: picture(later, view) });
  }
  Object.assign($("#name"), { textContent: galaxy.name, href: `/galaxy/${galaxy.id}` });
  $("#guess").textContent = $("#reveal").checked ? galaxy.guess : "";
  for (const button of $$("[data-label]")) button.ariaPressed = String(button.dataset.label === galaxy.own);
  $("#remove").hidden = !galaxy.own;
  $("#remove small").textContent = `your label, ${galaxy.own}`;
}

/** Run after all that is waiting, so that an undo never overtakes its label. `fail` gives the words for an error. */
function inTurn(subject, work, fail = (error) => error.message) {
  unsaved += 1;
  saving = saving.then(work).then(() => problems.delete(subject), (error) => {
    note = "";
    problems.set(subject, fail(error));
  }).finally(() => {
    unsaved -= 1;
    show();
  });
  show();
}

async function fetchMore(own) {
  const skipped = own.steps.filter((step) => !step.label).length + own.queue.length;
  const { galaxies, left } = await ask(`/label/queue${own.search}&skipped=${skipped}`);
  own.queue.push(...galaxies.filter((galaxy) => !own.offered.has(galaxy.id)));
  for (const { id } of galaxies) own.offered.add(id);
  own.left ??= left + new Set(own.steps.map((step) => step.galaxy.id)).size;
  own.isWhole = galaxies.length >= left;
}

async function send(source, galaxy, ending, more) {
  const body = { source, name: galaxy.name, ...more };
  const answer = await ask(`/label/${galaxy.id}${ending}`, { body, keepalive: true }).catch((error) => {
    galaxy.own = error.answer?.own ?? galaxy.own;
    throw error;
  });
  [galaxy.own, note] = [answer.own, answer.note ?? ""];
  return answer.edit;
}

/** Give the galaxy on show a button's label, or with none skip it. */
function advance({ key, label }) {
  const own = sitting, galaxy = own.queue.shift(), step = { galaxy, label };
  own.steps.push(step);
  changeAddress((query) => query.delete("galaxy"));
  const store = async () => step.edit = key && await send(own.source, galaxy, "", { tab, key, expected: galaxy.own });
  inTurn(galaxy.id, store, (error) => {
    step.label = "";
    if (error.status === 404) return `${galaxy.name} was not labelled. ${error.message}`;
    if (!own.queue.includes(galaxy)) own.queue.splice(1, 0, galaxy);
    return `${galaxy.name}: ${label || "its removal"} was not stored, so it will be shown again. ${error.message}`;
  });
  if (!own.isWhole && [0, 20].includes(own.queue.length)) inTurn("queue", () => fetchMore(own));
}

function undo() {
  const own = sitting, step = standing().at(-1), { galaxy } = step;
  step.isUndone = true;
  own.queue = [galaxy, ...own.queue.filter(({ id }) => id !== galaxy.id)];
  own.offered.add(galaxy.id);
  inTurn(galaxy.id, () => step.edit && send(own.source, galaxy, `/undo/${step.edit}`), (error) => {
    step.isUndone = error.answer?.own !== undefined; // or else the next undo tries this one again
    return `${galaxy.name} was not undone. ${error.message}`;
  });
}

function changeAddress(change) {
  const address = new URL(location);
  change(address.searchParams);
  history.replaceState(null, "", address);
}

function start() {
  changeAddress((query) => new FormData(form).forEach((value, name) => query.set(name, value)));
  const source = form.source.value.trim();
  const own = sitting = { source, search: location.search, queue: [], steps: [], offered: new Set() };
  note = "";
  inTurn("queue", async () => {
    own.steps = await ask(`/label/edits?${new URLSearchParams({ source, tab })}`);
    sessionStorage.source = localStorage.source = source;
    await fetchMore(own);
  });
}

// The box always names the source that labels go to: leaving it starts that source, and Escape puts back the old.
form.source.addEventListener("keydown", ({ key }) => key === "Escape" && (form.source.value = sitting?.source ?? ""));
form.source.addEventListener("blur", () => sitting && sitting.source !== form.source.value.trim() && start());
form.addEventListener("change", ({ target }) => sitting && target.matches("select") && form.requestSubmit());
form.addEventListener("submit", (event) => {
  event.preventDefault();
  start();
  $("#main").focus();
});
// A double click's second half would act on a galaxy that has not been seen.
const onClick = (button, act) => button.addEventListener("click", ({ detail }) => detail > 1 || act());
for (const button of $$("[data-label]")) onClick(button, () => advance(button.dataset));
onClick($("#skip"), () => advance({}));
onClick($("#undo"), undo);
$("#reveal").addEventListener("change", show);
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
form.source.value ||= sessionStorage.source ?? localStorage.source ?? "";
if (form.source.value) start();
else form.source.focus();
