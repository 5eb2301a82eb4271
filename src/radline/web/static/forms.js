// A button with data-post makes a change at once; one with data-open asks for the rest in a dialog.
// data-with holds the fields that the button supplies.
import { call, refresh, say, signer, subject } from "./server.js";
import { watchTopBar } from "./session.js";

watchTopBar((words) => say(words, true));
let isBusy = false;

function fieldsOf(form) {
  const filled = [...new FormData(form)].filter(([, value]) => value !== "");
  const typed = ([name, value]) => [name, form.elements[name].type === "number" ? Number(value) : value];
  if (!form.elements.files) return Object.fromEntries(filled.map(typed));
  const upload = new FormData();
  for (const [name, value] of [["patient_id", subject().patient_id], ...filled]) upload.append(name, value);
  return upload;
}

async function change(source, fields, done) {
  if (isBusy) return;
  isBusy = true;
  say("Working…");
  const known = { ...subject(), ...JSON.parse(source.dataset.with ?? "{}"), by: signer() };
  const dialog = source.closest("dialog");
  try {
    const reply = await call(source.dataset.post, fields instanceof FormData ? fields : { ...known, ...fields });
    dialog?.close();
    await refresh();
    say(done);
    document.dispatchEvent(new CustomEvent("changed", { detail: { url: source.dataset.post, reply } }));
  } catch (error) {
    if (error.status === 409) {
      await refresh();
      if (dialog && !renew(source, dialog)) dialog.close();
    }
    if (dialog?.open) dialog.querySelector(".alert").textContent = error.message;
    say(dialog?.open ? "" : error.message, !dialog?.open);
  } finally {
    isBusy = false;
  }
}

// What was typed is kept when the fresh page still has the button that asked for it.
function renew(form, dialog) {
  const about = ({ dataset }) => JSON.stringify({ ...JSON.parse(dataset.with ?? "{}"), revision: null });
  const buttons = [...document.querySelectorAll(`[data-open="${dialog.id}"][data-with*='"revision"']`)];
  const same = buttons.find((button) => about(button) === about(form));
  if (same) form.dataset.with = same.dataset.with;
  return Boolean(same);
}

function open(button) {
  const dialog = document.getElementById(button.dataset.open);
  const form = dialog.querySelector("form");
  form.reset();
  form.dataset.with = button.dataset.with ?? "{}";
  form.querySelector(".about").textContent = button.dataset.about ?? "";
  form.querySelector(".alert").textContent = "";
  dialog.dispatchEvent(new Event("opening", { bubbles: true }));
  dialog.showModal();
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  // By the second click of a double one, another line's button may lie under the pointer.
  if (event.detail > 1) return;
  if (button?.dataset.open) open(button);
  else if (button?.dataset.post) change(button, {}, button.dataset.done);
  else if (button?.hasAttribute("data-close")) button.closest("dialog").close();
});

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.post) return;
  event.preventDefault();
  change(event.target, fieldsOf(event.target), event.target.dataset.done);
});
