// Finds the other patient by name or number. Only a choice is sent, so that a slip of the finger mixes nobody up.
import { day } from "./dates.js";
import { call, element, subject } from "./server.js";

const MOST_SHOWN = 6;

function choice(name, value, words, more, checked = false) {
  const label = element("span", {}, words, element("small", {}, more));
  return element("label", { className: "choice" }, element("input", { type: "radio", required: true, name, value, checked }), label);
}

async function choices({ field, unlisted }, search) {
  const { patients, total } = await call(`/api/patients?${new URLSearchParams({ search, limit: MOST_SHOWN })}`);
  const others = patients.filter(({ patient_id }) => patient_id !== subject().patient_id);
  const found = others.map(({ patient_id: id, name, birth_date, exams, last_date }) => {
    const known = [birth_date && `born ${day(birth_date)}`, `${exams} exam(s), the latest on ${day(last_date)}`];
    return choice(field, id, [name, id].filter(Boolean).join(" · "), known.filter(Boolean).join(" · "), id === search);
  });
  if (total > patients.length) found.push(element("p", {}, `${(total - patients.length).toLocaleString("en")} more. Type more to find them.`));
  if (!others.length) found.push(element("p", {}, "No other patient matches."));
  if (patients.every(({ patient_id }) => patient_id !== search)) found.push(choice(field, search, `Use “${search}” as the id`, unlisted));
  return found;
}

document.addEventListener("input", async ({ target }) => {
  if (!target.dataset.field) return;
  const [search, list] = [target.value.trim(), target.form.querySelector(".whose")];
  list.replaceChildren();
  target.setCustomValidity("Choose a patient from the list.");
  const found = search ? await choices(target.dataset, search).catch((error) => [error.message]) : [];
  if (target.value.trim() !== search) return;
  list.replaceChildren(...found);
  if (list.querySelector("input")) target.setCustomValidity("");
});

document.addEventListener("opening", ({ target }) => target.querySelector(".whose")?.replaceChildren());
