// What every screen of the explorer shares: asking the server, and parts that load late.
import { $$, element } from "./page.js";

export * from "./page.js";

/** The server's answer, or an Error in its words. A body makes the request a POST of JSON. */
export async function ask(url, { body, ...options } = {}) {
  if (body) {
    Object.assign(options, { method: "POST", body: JSON.stringify(body) });
    options.headers = { "Content-Type": "application/json" };
  }
  const response = await fetch(url, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The explorer does not answer. Is it still running?");
  });
  const answer = await (response.headers.get("Content-Type")?.includes("json") ? response.json() : response.text());
  if (!response.ok) throw Object.assign(new Error(answer.message ?? answer), { answer, status: response.status });
  return answer;
}

const underway = new WeakMap();

/** Ask for what a part of the page shows. A later request for the same part overtakes an earlier one. */
export async function load(part, url, show, fail, body) {
  underway.get(part)?.abort();
  const controller = new AbortController();
  underway.set(part, controller);
  // Firefox ends a page's requests as a link is followed, with the error of a server that has stopped.
  addEventListener("beforeunload", () => controller.abort(), { signal: controller.signal });
  part.ariaBusy = "true";
  try {
    await show(await ask(url, { body, signal: controller.signal }));
  } catch (error) {
    if (error.name === "AbortError") return;
    fail(error.message);
  }
  if (underway.get(part) === controller) part.ariaBusy = "false";
}

const filledWith = new WeakMap();

/** Fill a part with HTML, which the server's templates have escaped. The same HTML again leaves it untouched. */
export function fill(part, url) {
  const put = (html) => {
    if (filledWith.get(part) !== html) part.innerHTML = html;
    filledWith.set(part, html);
  };
  const fail = (message) => put(element("p", { className: "alert", role: "alert" }, message).outerHTML);
  return load(part, url, put, fail);
}

/** This tab's name. It is stored only between pages, since a tab that is duplicated gets a copy of the storage. */
export const tab = sessionStorage.tab ?? crypto.randomUUID();
addEventListener("pageshow", () => delete sessionStorage.tab);
addEventListener("pagehide", () => sessionStorage.tab = tab);

// The cookie now holds the secret, so the address can be bookmarked or shown without it.
const address = new URL(location);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}
// One at a time, so that a slow part holds up none above it.
$$("[data-load]").reduce((last, part) => last.then(() => fill(part, part.dataset.load)), Promise.resolve());
