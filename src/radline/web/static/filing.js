// Says who has the id that is being typed, so that a slip of the finger mixes nobody up.
import { day } from "./dates.js";
import { call } from "./server.js";

async function describe(id) {
  const { patients } = await call(`/api/patients?${new URLSearchParams({ search: id, limit: 5 })}`);
  if (!patients.some((patient) => patient.patient_id === id)) return null;
  const { details, exams, last_date } = (await call(`/api/records/${encodeURIComponent(id)}`)).who;
  const known = [details?.name, details?.birth_date && `born ${day(details.birth_date)}`, details?.sex];
  return `${id}: ${[...known, `${exams} exam(s), the latest on ${day(last_date)}`].filter(Boolean).join(" · ")}`;
}

document.addEventListener("input", async ({ target }) => {
  if (!target.dataset.whose) return;
  const [id, line] = [target.value.trim(), target.form.querySelector(".whose")];
  line.textContent = "";
  const words = id && (await describe(id).catch((error) => error.message));
  if (target.value.trim() === id) line.textContent = words ?? target.dataset.whose;
});

document.addEventListener("opening", ({ target }) => target.querySelector(".whose")?.replaceChildren());
