// The review queue. A key presses the button that shows it.
import { call, refresh, signer } from "./server.js";

// No answer counts until its question has been in view this long, so that a doubled press settles one item.
const TO_BE_SEEN_MS = 600;
const ARROWS = { ArrowRight: "J", ArrowLeft: "K" };
const [CONFLICT, MOST_UNDOS] = [409, 50];
const review = () => document.getElementById("review");
const place = () => JSON.parse(review().dataset.place);
// They outlast a visit to the patient's page.
const answered = JSON.parse(sessionStorage.getItem("answered") ?? "[]");
let isBusy = false;
let arming;

function tell(words, className = "") {
  Object.assign(document.getElementById("outcome"), { textContent: words, className });
}

function arm(isArmed) {
  clearTimeout(arming);
  for (const button of review().querySelectorAll("[data-answer], [data-key=U]")) button.ariaDisabled = !isArmed;
}

function address(to) {
  const kind = new URLSearchParams(location.search).get("kind");
  history.replaceState(null, "", `/review?${new URLSearchParams({ ...(kind && { kind }), ...to })}`);
}

function shown() {
  address(place());
  sessionStorage.setItem("answered", JSON.stringify(answered.slice(-MOST_UNDOS)));
  review().querySelector("[data-key=U]").disabled = !answered.length;
  scrollTo(0, 0);
  for (const target of review().querySelectorAll(".rv-text mark:first-of-type, .rv-this")) {
    const pane = target.closest(".rv-text, .rv-beside");
    const [own, around] = [target, pane].map((part) => part.getBoundingClientRect());
    if (own.bottom > around.bottom - 40) pane.scrollTop = own.top - around.top - Math.max(around.height - own.height, 0) / 2;
  }
  arm(false);
  arming = setTimeout(() => arm(true), TO_BE_SEEN_MS);
}

async function show(to) {
  address(to);
  await refresh();
  document.getElementById("question-text")?.focus({ preventScroll: true });
}

async function answer(key) {
  const here = place();
  const asked = { patient_id: here.patient_id, id: here.id, revision: review().dataset.revision, key, by: signer() };
  try {
    const { description, receipt } = await call("/api/queue/answers", asked);
    answered.push({ receipt, place: here });
    tell(`Patient ${here.patient_id}: ${description}.`);
  } catch (error) {
    if (error.isUnreached) throw new Error("Radline cannot be reached, so this may or may not be saved. Reload the page to see.");
    if (error.status !== CONFLICT) throw error;
    await show(here);
    const why = place().id === here.id ? error.message : "That one was settled or changed meanwhile.";
    return tell(`Your answer was not saved. ${why}`, "rv-notice");
  }
  await show({ offset: here.offset }).catch(() => {
    throw new Error("It is saved, but the next one could not be fetched. Reload the page.");
  });
}

async function undo() {
  const last = answered.at(-1);
  const { description } = await call("/api/queue/undo", { ...last.receipt, by: signer() }).catch((error) => {
    // One that can never be undone from here must not block those before it.
    if ([400, 404].includes(error.status)) answered.pop();
    throw error;
  });
  answered.pop();
  tell(`${description}.`);
  await show(last.place);
}

async function step(by) {
  tell("");
  await show({ offset: place().offset + by });
}

async function press(button) {
  if (isBusy || button.disabled || button.ariaDisabled === "true") return;
  const { key } = button.dataset;
  isBusy = true;
  arm(false);
  button.classList.add("rv-pressed");
  try {
    await ("answer" in button.dataset ? answer(key) : key === "U" ? undo() : step(key === "J" ? 1 : -1));
  } catch (error) {
    tell(error.message, "rv-fault");
  }
  button.classList.remove("rv-pressed");
  isBusy = false;
  shown();
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("#review button[data-key]");
  if (button) press(button);
});

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.closest("input, textarea, select, [contenteditable]");
  // Some layouts need Shift for a digit.
  const isModified = event.ctrlKey || event.metaKey || event.altKey || (event.shiftKey && !/^\d$/.test(event.key));
  if (isTyping || isModified || document.querySelector("dialog[open]")) return;
  const key = ARROWS[event.key] ?? event.key.toUpperCase();
  const control = [...review().querySelectorAll("[data-key]")].find((one) => one.dataset.key === key);
  if (control || (event.repeat && event.key === "Enter")) event.preventDefault();
  if (!event.repeat) control?.click();
});

shown();
