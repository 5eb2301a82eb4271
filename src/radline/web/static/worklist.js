// The worklist's search and keys. The focus keeps its place as lines come and go.
import { searchBy } from "./server.js";

const form = document.getElementById("narrow");
const latest = document.getElementById("latest");
const lines = () => [...document.querySelectorAll(".line")];
let place = null;
let opened = [];

function go(line) {
  line?.focus({ preventScroll: true });
  line?.scrollIntoView({ block: "nearest" });
}

function move(from, by) {
  const all = lines();
  go(from ? all[all.indexOf(from) + by] : all[0]);
}

// A key acts on the item that has the focus, or else on the line's first.
function press(line, selector) {
  const item = document.activeElement.closest(".work");
  (item?.querySelector(selector) ?? line?.querySelector(selector))?.click();
}

function restore({ patient, at }) {
  const all = lines();
  go(all.find((line) => line.dataset.patient === patient) ?? all[Math.min(at, all.length - 1)]);
}

const KEYS = {
  "/": () => form.elements.search.select(),
  j: (line) => move(line, 1),
  k: (line) => move(line, -1),
  a: (line) => press(line, "[data-open=act]"),
  c: (line) => press(line, "[data-open=contact]"),
  l: (line) => press(line, "a[href^='/letter']"),
  u: () => latest.hidden || latest.querySelector("button").click(),
};
const KEYS_ON_A_LINE = { ArrowDown: KEYS.j, ArrowUp: KEYS.k, Enter: (line) => line.querySelector("h2 a").click() };

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  const line = target.closest(".line");
  let act = (target === line && KEYS_ON_A_LINE[key]) || KEYS[key];
  if (target.matches("input, select")) act = target === form.elements.search && key === "ArrowDown" && KEYS.j;
  if (!act) return;
  event.preventDefault();
  act(line);
});

document.addEventListener("focusin", ({ target }) => {
  const line = target.closest(".line");
  if (line) place = { patient: line.dataset.patient, at: lines().indexOf(line) };
  else if (target.closest("header, .top")) place = null;
});

document.addEventListener("refreshing", () => {
  opened = lines().filter((line) => line.querySelector("details[open]")).map((line) => line.dataset.patient);
});

document.addEventListener("refreshed", () => {
  for (const line of lines()) line.querySelector("details")?.toggleAttribute("open", opened.includes(line.dataset.patient));
  if (place) restore(place);
});

// A handled patient leaves the page, so the way back stays at its foot.
document.addEventListener("changed", ({ detail: { url, reply } }) => {
  const kind = { "/api/actions": "action", "/api/contacts": "contact" }[url];
  const { patient_id, details } = reply.timeline;
  latest.hidden = !kind;
  if (!kind) return restore({ patient: patient_id, at: place?.at ?? 0 });
  const { number, what } = reply.log.findLast((line) => line.kind === kind);
  latest.querySelector("span").textContent = `${details?.name || patient_id}: ${what}`;
  latest.querySelector("button").dataset.with = JSON.stringify({ patient_id, revision: reply.revision, kind, number });
});

// Back from a letter or a patient's page, the work goes on where it stopped.
addEventListener("pagehide", () => sessionStorage.setItem("place", JSON.stringify(place)));
const [{ type }] = performance.getEntriesByType("navigation");
const left = JSON.parse(sessionStorage.getItem("place"));
if (left && type === "back_forward") restore(left);

document.getElementById("unfold").addEventListener("click", ({ target }) => {
  target.setAttribute("aria-expanded", target.getAttribute("aria-expanded") === "false");
});

searchBy(form);
