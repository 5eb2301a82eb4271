// The Act form asks for what the chosen action needs, and says when its item will be back.
import { day } from "./dates.js";

const DATES = { scheduled: "Date of the appointment", snoozed: "Date on which the snooze ends" };
const NOTES = { "done elsewhere": "Note: where was it done, and what did it show?" };

function later(date, days) {
  const moved = new Date(date);
  moved.setUTCDate(moved.getUTCDate() + days);
  return moved.toISOString().slice(0, 10);
}

function outlook(kind, date, { dated, undated }) {
  const now = new Date();
  const today = later(Date.UTC(now.getFullYear(), now.getMonth(), now.getDate()), 0);
  if (kind === "scheduled") {
    const back = date ? later(date, dated) : later(today, undated);
    if (back <= today) return "That appointment is long past, so the item stays on the list.";
    return `${date ? "It" : "With no date, it"} returns to the list on ${day(back)}, unless a report has come.`;
  }
  if (kind === "snoozed") return `It returns to the list on ${date ? day(date) : "that date"}.`;
  if (kind === "deceased") return "This closes all of the patient's items, and stops letters.";
  return kind && "It returns to the list only if a new report has news of it.";
}

function adapt({ target, type }) {
  const form = target.closest("#act")?.querySelector("form");
  if (!form) return;
  if (type === "opening") form.elements.kind.value = JSON.parse(form.dataset.with).kind;
  const { kind: { value: kind }, date } = form.elements;
  form.querySelector("[data-asks=date]").textContent = DATES[kind] ?? (kind ? "Date on which it happened" : "Date");
  form.querySelector("[data-asks=note]").textContent = NOTES[kind] ?? "Note";
  date.required = kind === "snoozed";
  const [returns, sure] = [".returns", ".sure"].map((part) => form.querySelector(part));
  returns.textContent = outlook(kind, date.valueAsDate && date.value, JSON.parse(returns.dataset.waits));
  sure.hidden = sure.control.disabled = kind !== "deceased";
}

for (const event of ["opening", "input"]) document.addEventListener(event, adapt);
