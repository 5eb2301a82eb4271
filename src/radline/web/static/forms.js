// A button with data-post makes a change at once; one with data-open asks for the rest in a dialog.
// data-with holds the fields that the button supplies.
import "./acting.js";
import { call, refresh, say, signer, subject } from "./server.js";
import { watchTopBar } from "./session.js";

watchTopBar((words) => say(words, true));
const WITHOUT_REVISION = /^\/api\/(patients|reports|drafts)/;
let isBusy = false;
let last = {};

function fieldsOf(form) {
  const filled = [...new FormData(form)].filter(([, value]) => value !== "");
  const typed = ([name, value]) => [name, form.elements[name].type === "number" ? Number(value) : value];
  if (!form.elements.files) return Object.fromEntries(filled.map(typed));
  const upload = new FormData();
  for (const [name, value] of [["patient_id", subject().patient_id], ...filled]) upload.append(name, value);
  return upload;
}

// A correction that is sent again, because its reply was lost, has the same id, and so acts once.
function identified(url, body) {
  if (!url.startsWith("/api/corrections")) return body;
  const request = JSON.stringify([url, body]);
  if (request !== last.request) last = { request, id: crypto.getRandomValues(new Uint32Array(4)).join("-") };
  return { ...body, request_id: last.id };
}

async function send(url, body, canRetry = Boolean(body.request_id)) {
  try {
    return await call(url, body);
  } catch (error) {
    if (!error.isUnreached) throw error;
    if (canRetry) return send(url, body, false);
    throw new Error("Radline cannot be reached, so this may or may not be saved. Reload the page to see.");
  }
}

async function change(source, fields, done) {
  if (isBusy) return;
  isBusy = true;
  say("Working…");
  const url = source.dataset.post;
  const known = { ...subject(), ...JSON.parse(source.dataset.with ?? "{}"), by: signer() };
  if (WITHOUT_REVISION.test(url)) delete known.revision;
  const dialog = source.closest("dialog");
  try {
    const reply = await send(url, fields instanceof FormData ? fields : identified(url, { ...known, ...fields }));
    dialog?.close();
    await refresh().catch(() => {
      throw new Error("It is saved, but the page could not be brought up to date. Reload it.");
    });
    say(done);
    document.dispatchEvent(new CustomEvent("changed", { detail: { url, reply } }));
  } catch (error) {
    if (error.status === 409) await refresh().then(() => dialog && keep(source, dialog), () => {});
    if (dialog?.open) dialog.querySelector(".alert").textContent = error.message;
    say(dialog?.open ? "" : error.message, !dialog?.open);
  } finally {
    isBusy = false;
  }
}

// What was typed outlasts a conflict, unless the row or advice that it corrects has gone.
async function keep(form, dialog) {
  const fresh = document.getElementById(dialog.id);
  if (!fresh || ("revision" in JSON.parse(form.dataset.with) && !(await renew(form, dialog)))) return dialog.close();
  if (fresh === dialog) return;
  for (const menu of form.querySelectorAll("select[name]")) {
    const { value } = menu;
    menu.replaceChildren(...fresh.querySelector(`[name="${menu.name}"]`).options);
    menu.value = value;
    // With nothing chosen, the form would take it for its default.
    menu.setCustomValidity(menu.value === value ? "" : "What you chose has gone. Choose again.");
    menu.addEventListener("change", () => menu.setCustomValidity(""));
  }
  form.addEventListener("reset", () => form.querySelectorAll("select").forEach((menu) => menu.setCustomValidity("")));
  // What an undo takes with it may have changed too.
  const ticked = form.querySelector(".choices :checked")?.value;
  form.querySelector(".choices")?.replaceWith(fresh.querySelector(".choices"));
  for (const one of form.querySelectorAll(".choices input")) one.checked = one.value === ticked;
  form.onchange?.();
  fresh.replaceWith(dialog);
  dialog.close();
  dialog.showModal();
}

async function renew(form, dialog) {
  const about = ({ dataset }) => JSON.stringify({ ...JSON.parse(dataset.with ?? "{}"), revision: null });
  const buttons = [...document.querySelectorAll(`[data-open="${dialog.id}"][data-with*='"revision"']`)];
  const same = buttons.find((button) => about(button) === about(form));
  if (same) form.dataset.with = same.dataset.with;
  const asked = JSON.parse(form.dataset.with);
  if (same || !asked.item_id) return Boolean(same);
  // A worklist item leaves the page when a colleague handles it, and can still be acted on.
  const { revision } = await call(`/api/patients/${encodeURIComponent(asked.patient_id)}`).catch(() => asked);
  form.dataset.with = JSON.stringify({ ...asked, revision });
  return true;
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
  else if (button?.hasAttribute("data-print")) print();
  else if (button?.hasAttribute("data-close")) button.closest("dialog").close();
});

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.post) return;
  event.preventDefault();
  change(event.target, fieldsOf(event.target), event.target.dataset.done);
});
