// Shows a letter as its choices change, lets it be edited, and logs it when it is printed.
import { call, element, say, signer } from "./server.js";

const [form, sheet, fault, button, discard] = ["choices", "letter", "fault", "print", "discard"].map((id) => document.getElementById(id));
let latest = 0;
let isLogged = false;
let isEdited = false;
let written = "";

// The choices would write the letter anew, so they wait until the edits are discarded.
function setEdited(value) {
  isEdited = value;
  discard.hidden = !value;
  for (const choices of form.querySelectorAll("fieldset")) choices.inert = value;
}

async function write(preview) {
  const own = ++latest;
  const chosen = new FormData(form);
  const asked = { patient_id: form.dataset.patient, to: chosen.get("to"), item_ids: chosen.getAll("item_ids") };
  let [text, problem] = ["", ""];
  isLogged = !preview;
  try {
    if (form.elements.item_ids && !asked.item_ids.length) throw new Error("Choose what the letter is about.");
    ({ text } = await call("/api/letters", { ...asked, preview, by: signer() }));
    if (!preview) say("Logged.");
  } catch (error) {
    [problem, isLogged] = [error.message, false];
  }
  if (own !== latest) return;
  if (!isEdited) sheet.replaceChildren(...text.split("\n\n").map((paragraph) => element("p", {}, paragraph)));
  else if (text && text !== written) problem = "The facts have changed since you edited this letter. Check it, or discard your edits.";
  written = text || written;
  [fault.textContent, sheet.hidden, button.disabled] = [problem, !text, !text && !isEdited];
  return !problem;
}

sheet.addEventListener("input", () => setEdited(true));
discard.addEventListener("click", () => {
  setEdited(false);
  write(true);
});
form.addEventListener("change", () => write(true));
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (isLogged || (await write(false))) print();
});
// The browser's own Print command is logged too.
addEventListener("beforeprint", () => isLogged || sheet.hidden || write(false));
document.getElementById("back").addEventListener("click", () => (history.length > 1 ? history.back() : location.assign("/worklist")));
// By then forms.js hears of a new name, and does so first.
addEventListener("DOMContentLoaded", () => {
  document.getElementById("who").addEventListener("change", () => write(true));
  write(true);
});
