// A galaxy's page. The display settings carry over from one galaxy to the next.
import { $, $$, draw } from "./common.js";

const form = $("#display");

function show() {
  const settings = String(new URLSearchParams(new FormData(form)));
  sessionStorage.display = settings;
  for (const image of $$("[data-source]")) image.src = `${image.dataset.source}&${settings}`;
  $("#width").textContent = Number(($("#width").dataset.arcsec / 2 ** form.zoom.value).toPrecision(2));
  const chosen = $(".maps [aria-pressed=true] img");
  if (chosen) $("#enlarged").src = chosen.src;
  const top = $("#top-sigmas");
  top?.replaceChildren(Number((top.dataset.sigmas / 2 ** form.brightness.value).toPrecision(2)));
}

if (form) {
  for (const [name, value] of new URLSearchParams(sessionStorage.display)) form[name].value = value;
  for (const button of $$(".maps button")) {
    button.addEventListener("click", () => {
      for (const each of $$(".maps button")) each.ariaPressed = String(each === button && each.ariaPressed === "false");
      $(".large figcaption").textContent = ($(".maps [aria-pressed=true] img") ?? $("#enlarged")).alt;
      show();
    });
  }
  form.addEventListener("change", show);
  form.addEventListener("reset", () => setTimeout(show));
  show();
}

// A plot is drawn as it comes into view, so that stepping through galaxies stays quick.
const watcher = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    watcher.unobserve(target);
    const figure = JSON.parse(target.dataset.figure);
    if (figure.data.length) draw(target, figure);
  }
});
for (const plot of $$("[data-figure]")) watcher.observe(plot);
