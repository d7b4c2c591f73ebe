// Labelling. The next galaxy shows at once, while labels are stored one after another behind it.
import { $, $$, ask, element } from "./common.js";

const form = $("#settings");
const VIEWS = { near: "brightness=0.5", core: "zoom=1.3&brightness=-1", far: "zoom=-0.6&brightness=2.5" };
const AHEAD = 3;
let source, queue = [], steps = [], seen = new Set(), left = 0, isWhole = true, unsaved = 0;
let saving = Promise.resolve();

const picture = (galaxy, view) => `/galaxy/${galaxy.id}/colour.jpg?v=${galaxy.version}&large=1&${VIEWS[view]}`;

function notify(message, className = "alert") {
  Object.assign($("#notice"), { textContent: message, hidden: !message, className });
}

function show() {
  const [galaxy] = queue;
  const labelled = steps.filter((step) => step.label);
  const toGo = Math.max(left - steps.length, queue.length).toLocaleString("en");
  $("#progress").textContent = `${labelled.length} labelled, ${toGo} to go${unsaved ? ", saving…" : ""}`;
  $("#desk").hidden = !galaxy;
  $("#idle").hidden = Boolean(galaxy);
  $("#idle").textContent = isWhole ? `No galaxy here is left for ${source} to label.` : "Looking for more…";
  $("#trail").hidden = false;
  $("#undo").disabled = !steps.length;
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
  for (const button of $$("[data-label]")) button.ariaPressed = String(button.dataset.label === galaxy.own.original);
}

/** Run after all that is waiting, so that an undo never overtakes its label. */
function inTurn(work) {
  unsaved += 1;
  saving = saving.then(work).catch((error) => notify(error.message)).finally(() => {
    unsaved -= 1;
    show();
  });
  show();
}

async function fetchMore() {
  const skipped = steps.filter((step) => !step.label).length + queue.length;
  const answer = await ask(`/label/queue${location.search}&skipped=${skipped}`);
  const fresh = answer.galaxies.filter((galaxy) => !seen.has(galaxy.id));
  for (const galaxy of fresh) seen.add(galaxy.id);
  queue.push(...fresh);
  left ||= answer.left;
  isWhole = answer.galaxies.length >= answer.left;
}

async function store(galaxy, change) {
  try {
    const body = { source, name: galaxy.name, expected: galaxy.own, ...change };
    const answer = await ask(`/label/${galaxy.id}`, { body, keepalive: true });
    galaxy.own = answer.own;
    if (answer.message) notify(answer.message, "note");
  } catch (error) {
    galaxy.own = error.answer?.own ?? galaxy.own;
    throw error.answer?.own ? error : new Error(`${galaxy.name} was not changed. ${error.message}`);
  }
}

function advance(button) {
  const step = { galaxy: queue.shift(), label: button?.dataset.label };
  steps.push(step);
  inTurn(async () => {
    if (!button) return;
    const before = step.galaxy.own;
    await store(step.galaxy, { key: button.dataset.key }).catch((error) => {
      if (steps.includes(step)) queue.splice(unsaved > 1 ? 1 : 0, 0, step.galaxy); // it is offered again
      steps = steps.filter((other) => other !== step);
      throw error;
    });
    step.before = before;
  });
  if (queue.length === 20 || !queue.length) inTurn(() => isWhole || fetchMore());
}

function undo() {
  const step = steps.pop();
  queue.unshift(step.galaxy);
  notify("");
  inTurn(() => step.before && store(step.galaxy, { restore: step.before }));
}

async function start() {
  await saving;
  const address = new URL(location);
  for (const [name, value] of new FormData(form)) address.searchParams.set(name, value);
  history.replaceState(null, "", address);
  localStorage.source = source = form.source.value.trim();
  [queue, steps, seen, left, isWhole] = [[], [], new Set(), 0, false];
  notify("");
  $("#main").focus();
  inTurn(() =>
    fetchMore().catch((error) => {
      isWhole = true;
      throw error;
    })
  );
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  start();
});
form.addEventListener("change", ({ target }) => source && target.matches("select") && form.requestSubmit());
for (const button of $$("[data-label]")) button.addEventListener("click", () => advance(button));
$("#skip").addEventListener("click", () => advance());
$("#undo").addEventListener("click", undo);
$("#reveal").addEventListener("change", show);
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
if (form.source.value) start();
else Object.assign(form.source, { value: localStorage.source ?? "" }).focus();
