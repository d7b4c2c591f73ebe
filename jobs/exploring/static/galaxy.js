// A galaxy's page. How it is shown is in the address, and goes with each link to another galaxy.
import { $, $$, draw, fill } from "./common.js";

const form = $("#display");

/** An address with the form's settings, less those that are as usual. */
function withDisplay(url) {
  const address = new URL(url);
  for (const { name, value, checked, type, dataset } of $$("#display [name]")) {
    if (type === "radio" && !checked) continue;
    value === dataset.usual ? address.searchParams.delete(name) : address.searchParams.set(name, value);
  }
  return address;
}

function show() {
  history.replaceState(null, "", withDisplay(location));
  for (const link of $$('main a[href*="/galaxy/"]')) link.href = withDisplay(link.href);
  const settings = new URLSearchParams(new FormData(form));
  settings.delete("map");
  for (const button of $$(".maps button")) button.ariaPressed = String(button.value === form.map.value);
  for (const image of $$(".maps button img")) image.src = `${image.dataset.source}&${settings}`;
  const chosen = $(".maps [aria-pressed=true] img") ?? $("#enlarged");
  $("#enlarged").src = `${chosen.dataset.source}&${settings}`;
  $(".large figcaption").textContent = chosen.dataset.caption ?? chosen.alt;
  $("#width").textContent = Number(($("#width").dataset.arcsec / 2 ** form.zoom.value).toPrecision(2));
  const top = $("#top-sigmas");
  top?.replaceChildren(Number((top.dataset.sigmas / 2 ** form.brightness.value).toPrecision(2)));
}

function enlarge(name) {
  form.map.value = name;
  show();
}

if (form) {
  for (const [name, value] of new URLSearchParams(location.search)) {
    if ($$("#display [name]").some((control) => control.name === name)) form[name].value = value;
  }
  for (const button of $$(".maps button")) {
    button.addEventListener("click", () => enlarge(button.value === form.map.value ? "" : button.value));
  }
  form.addEventListener("change", show);
  form.addEventListener("reset", () => setTimeout(enlarge, 0, ""));
  show();
}
fill($("#nearest"), `${location.pathname}/similar${location.search}`).then(() => form && show());

// A plot is drawn as it comes into view, so that stepping through galaxies stays quick.
const watcher = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    watcher.unobserve(target);
    const figure = JSON.parse(target.dataset.figure);
    if (figure.data.length) draw(target, figure);
  }
});
for (const plot of $$("[data-figure]")) watcher.observe(plot);
