// Says what an undo would take before it can be confirmed, and follows an import that is running.
import { call, refresh } from "./server.js";
import { UNATTENDED } from "./session.js";

const dialog = document.getElementById("undo");
const form = dialog.querySelector("form");
const [loss, confirm] = [document.getElementById("loss"), form.querySelector(".main")];
const count = (number) => number.toLocaleString("en");

dialog.addEventListener("opening", async () => {
  const url = `/api/imports/${encodeURIComponent(JSON.parse(form.dataset.with).import_id)}/undo`;
  Object.assign(form.dataset, { post: url, with: "{}" });
  confirm.disabled = true;
  loss.textContent = "Counting…";
  try {
    const { removed, kept, patients } = await call(url);
    if (form.dataset.post !== url) return;
    loss.textContent = `This takes ${count(removed)} report(s) and ${count(patients)} patient(s) out of the store.`;
    if (kept) loss.append(` The other ${count(kept)} report(s) are repeats: what another import holds too stays.`);
    confirm.disabled = false;
  } catch (error) {
    loss.textContent = "";
    form.querySelector(".alert").textContent = error.message;
  }
});

setInterval(() => document.querySelector("[data-running]") && !dialog.open && refresh({ headers: UNATTENDED }), 2000);
