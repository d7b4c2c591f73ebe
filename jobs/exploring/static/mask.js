// The mask's brush. Strokes are in the cutout's pixels, and the server works out what they cover.
import { $, ask, isTyping, load } from "./common.js";

const [easel, brush, form] = ["#easel", "#brush", "#tools"].map($);
const { checksum, band } = easel.dataset;
const url = (ending) => `${location.pathname}${ending}?${new URLSearchParams({ band })}`;
const draft = `strokes ${document.title} ${band}`; // they outlast a reload
const { strokes = [], reset = false } = JSON.parse(sessionStorage[draft] ?? "{}");
if (form.afresh) form.afresh.checked = reset;
let view = { x: 0, y: 0, half: Number(easel.dataset.half) };
let stroke;

const radius = () => 2 ** form.size.value;
const repair = () => ({ checksum, strokes, reset: Boolean(form.afresh?.checked) });
const under = (event, part) =>
  new DOMPoint(event.clientX, event.clientY).matrixTransform(part.getScreenCTM().inverse());
const notify = (message) => Object.assign($("#notice"), { textContent: message, hidden: !message });

function line(points, attributes = {}) {
  const made = document.createElementNS(easel.namespaceURI, "polyline");
  for (const [name, value] of Object.entries({ points: [points[0], ...points].join(" "), ...attributes })) {
    made.setAttribute(name, value);
  }
  return made;
}

function show() {
  easel.setAttribute("viewBox", [view.x - view.half, view.y - view.half, 2 * view.half, 2 * view.half].join(" "));
  brush.setAttribute("r", radius());
  const style = (each) => ({ "stroke-width": 2 * each.radius, class: each.keep ? "keep" : "hide" });
  $("#strokes").replaceChildren(...strokes.map((each) => line(each.points, style(each))));
}

function preview() {
  stroke = undefined;
  sessionStorage[draft] = JSON.stringify(repair());
  $("#undo").disabled = !strokes.length;
  $("#store").disabled = true;
  show();
  const showAnswer = (answer) => {
    $("#mask").setAttribute("href", answer.mask);
    $("#outlines").replaceChildren(...answer.outlines.map((points) => line(points)));
    $("#values").innerHTML = answer.values;
    $("#store").disabled = !strokes.length && !repair().reset;
    notify("");
  };
  load($("#values"), url("/preview"), showAnswer, notify, repair());
}

function moveBrush({ x, y }) {
  [brush.cx.baseVal.value, brush.cy.baseVal.value] = [x, y];
  stroke?.points.push([x, y].map((value) => Number(value.toFixed(2))));
  if (stroke) show();
}

function begin() {
  strokes.push(stroke = { keep: form.mode.value === "keep", radius: radius(), points: [] });
  moveBrush({ x: brush.cx.baseVal.value, y: brush.cy.baseVal.value });
}

function zoom(factor, about) {
  const towards = (name) => about[name] + (view[name] - about[name]) * factor;
  if (view.half * factor > 4 && view.half * factor < 4096) {
    view = { x: towards("x"), y: towards("y"), half: view.half * factor };
  }
  show();
}

easel.addEventListener("pointerdown", (event) => {
  if (event.button) return;
  easel.setPointerCapture(event.pointerId);
  moveBrush(under(event, $("#pixels")));
  begin();
});
easel.addEventListener("pointermove", (event) => moveBrush(under(event, $("#pixels"))));
easel.addEventListener("lostpointercapture", preview);
easel.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoom(1.15 ** Math.sign(event.deltaY), under(event, easel));
});
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || isTyping(event) || $("#main").inert) return;
  const box = brush.getBoundingClientRect();
  const [right, down] = { ArrowLeft: [-8, 0], ArrowRight: [8, 0], ArrowUp: [0, -8], ArrowDown: [0, 8] }[event.key] ??
    [0, 0];
  const place = { clientX: box.x + box.width / 2 + right, clientY: box.y + box.height / 2 + down };
  const factor = { "+": 0.8, "=": 0.8, "-": 1.25 }[event.key];
  if (factor) zoom(factor, under(place, easel));
  form.size.stepUp({ "[": -1, "]": 1 }[event.key] ?? 0);
  show();
  if (event.target !== easel || !(right || down || event.key === " ")) return;
  event.preventDefault();
  if (event.key !== " ") return moveBrush(under(place, $("#pixels")));
  begin();
  preview();
});
form.size.addEventListener("input", show);
form.afresh?.addEventListener("change", preview);
$("#undo").addEventListener("click", () => preview(strokes.pop()));
$("#discard").addEventListener("click", () => delete sessionStorage[draft]);
$("#store").addEventListener("click", async ({ target }) => {
  target.textContent = "Storing and measuring…";
  $("#main").inert = true; // it is too late to discard the repair, or to add to it
  try {
    const { message } = await ask(url(""), { body: repair() });
    delete sessionStorage[draft];
    if (!message) return location.assign($("#discard").href);
    notify(message);
    target.disabled = true;
    $("#discard").textContent = "Back to the galaxy";
  } catch (error) {
    notify(error.message);
  }
  $("#main").inert = false;
  target.textContent = "Keep the repair";
});
addEventListener("pageshow", ({ persisted }) => persisted && location.reload()); // Back, after a repair was kept
easel.focus();
preview();
