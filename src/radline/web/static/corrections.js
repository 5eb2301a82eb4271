// Points the correction tools at the chosen cell, or at the words selected in the report.
import { element, signer } from "./server.js";

const byId = (id) => document.getElementById(id);
const shownReport = () => document.querySelector("article:not([hidden])");
const OF_A_ROW = ["merge", "rename", "place", "resected"];
let chosen = null;
let selected = null;
let place = null;

// With no cell chosen, the tools are those for the advice of the report that is shown.
function choose(cell) {
  chosen = cell?.dataset ?? null;
  byId("cell-tools").hidden = !cell;
  for (const tools of document.querySelectorAll(".advice-tools")) {
    tools.hidden = Boolean(cell) || tools.dataset.exam !== shownReport()?.dataset.exam;
  }
}

choose(document.querySelector(".cell.chosen")); // one may have been clicked while this loaded

document.addEventListener("click", (event) => {
  const button = event.target.closest("button[data-report]");
  if (!button) return;
  choose(button.matches(".cell") ? button : null);
  selected = null;
});

// Before forms.js hears of the click, which then reads what this wrote.
document.addEventListener(
  "click",
  (event) => {
    const button = event.target.closest("button");
    if (button?.dataset.edit) {
      const kind = button.dataset.edit;
      const { report: own } = button.dataset;
      const report = own ? byId(`report-${own}`) : shownReport();
      button.dataset.with = JSON.stringify({ kind, row_id: own ? undefined : chosen?.row, report_id: report.dataset.exam });
      const date = report.querySelector("h2").firstChild.textContent;
      button.dataset.about = kind.startsWith("add") ? date : OF_A_ROW.includes(kind) ? chosen.name : `${chosen.name}, ${date}`;
    }
  },
  true,
);

// The tools come after the whole grid, so a keyboard gets a short way to them and back.
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches(".cell.chosen")) {
    event.preventDefault();
    byId("cell-tools").querySelector("button").focus();
  } else if (event.key === "Enter" && event.target.matches(".advice .chosen")) {
    event.preventDefault();
    document.querySelector(".advice-tools:not([hidden]) button")?.focus();
  } else if (event.key === "Escape" && event.target.closest("#tools")) {
    document.querySelector("#timeline .chosen")?.focus();
  }
});

document.addEventListener("selectionchange", () => {
  const text = shownReport().querySelector(".text");
  const range = getSelection().rangeCount ? getSelection().getRangeAt(0) : null;
  if (!range || !text.contains(range.commonAncestorContainer)) return;
  const before = new Range();
  before.setStart(text, 0);
  before.setEnd(range.startContainer, range.startOffset);
  const start = [...before.toString()].length;
  selected = range.collapsed ? null : [start, start + [...range.toString()].length];
});

document.addEventListener("opening", ({ target: dialog }) => {
  const form = dialog.querySelector("form");
  const own = JSON.parse(form.dataset.with).row_id;
  for (const option of form.elements.to_row_id?.options ?? []) option.disabled = dialog.id !== "add" && option.value === own;
  if (dialog.id === "rename") form.elements.name.value = chosen.name;
  if (dialog.id === "resize") form.elements.size_mm.value = chosen.size;
  if (dialog.id === "trend") form.elements.change.value = chosen.change;
  if (dialog.id === "certainty") form.elements.certainty.value = "uncertain" in chosen ? "possible" : "definite";
  if (dialog.id === "type") offerType(form);
  if (dialog.id.startsWith("add")) offerWords(form);
  if (dialog.id === "undo-correction") offerUndo(form);
});

function offerType(form) {
  const [edit, wholeRow] = [JSON.parse(form.dataset.with), form.querySelector(".whole-row")];
  form.elements.name.value = chosen.type;
  form.elements.name.select();
  wholeRow.onchange = () => (form.dataset.with = JSON.stringify(wholeRow.checked ? { ...edit, report_id: null } : edit));
}

// The one whose button was pressed, or else the person's own latest. A colleague's is never chosen for them.
function offerUndo(form) {
  const { number } = JSON.parse(form.dataset.with);
  const choices = [...form.querySelectorAll("[name=number]")];
  const first = choices.find((one) => (number ? Number(one.value) === number : one.dataset.by === signer()));
  for (const one of choices) one.checked = one.autofocus = one === first;
  form.onchange = () => (form.dataset.done = form.querySelector(":checked")?.dataset.done);
  form.onchange();
}

function offerWords(form) {
  const characters = [...shownReport().querySelector(".text").textContent];
  const sentences = JSON.parse(byId("sentences").dataset.spans)[shownReport().id.replace("report-", "")] ?? [];
  const spans = selected ? [selected, ...sentences] : sentences;
  const words = form.querySelector(".words");
  words.replaceChildren(...spans.map((span) => element("option", {}, characters.slice(...span).join(""))));
  const [quoted] = document.querySelector("button.chosen:not(.cell)")?.dataset.ranges?.split("-") ?? [];
  if (quoted && !selected) words.selectedIndex = Math.max(0, spans.findIndex(([, end]) => end > Number(quoted)));
  words.onchange = () => {
    const [start, end] = spans[words.selectedIndex] ?? [];
    form.dataset.with = JSON.stringify({ ...JSON.parse(form.dataset.with), start, end });
  };
  words.onchange();
}

document.addEventListener("refreshing", () => {
  const { scrollLeft, scrollTop } = byId("pane");
  place = { scroll: { scrollLeft, scrollTop }, exam: shownReport().dataset.exam, ranges: chosen?.ranges };
  place.open = [...document.querySelectorAll("#history details[id][open]")].map((list) => list.id);
  place.isReading = document.body.classList.contains("reading");
});

// A correction can put a cell in another row, so it is found again by its report and its words.
document.addEventListener("refreshed", () => {
  for (const id of place.open) byId(id)?.setAttribute("open", "");
  Object.assign(byId("pane"), place.scroll);
  const report = [...document.querySelectorAll("article")].find((article) => article.dataset.exam === place.exam);
  const buttons = [...document.querySelectorAll(`#timeline [data-report="${report?.id.replace("report-", "")}"]`)];
  const same = buttons.filter((button) => button.matches(".cell") && button.dataset.ranges === place.ranges);
  const again = same.find((button) => button.dataset.row === chosen?.row) ?? same[0] ?? buttons[0];
  again?.click();
  if (!again) choose(null);
  document.body.classList.toggle("reading", place.isReading);
  if (!document.activeElement.closest("#ask")) again?.focus({ preventScroll: true });
});
