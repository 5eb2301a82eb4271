import { day } from "./dates.js";
import { call, element, refresh, subject } from "./server.js";

const REMEMBERED = 12;
const form = document.getElementById("ask");
const turns = document.getElementById("turns");
const hide = document.getElementById("hide-turns");
const earlier = [];

const reportOf = (id) => [...document.querySelectorAll("article")].find((article) => article.dataset.exam === id);

// It is not, when its report came or changed after the page was drawn.
function isOnThePage({ report_id, start, end, quote }) {
  return [...(reportOf(report_id)?.querySelector(".text").textContent ?? "")].slice(start, end).join("") === quote;
}

function citation(quotes) {
  const { report_id, date } = quotes[0];
  const button = element("button", { className: "link", title: quotes.map((one) => one.quote).join("\n") }, day(date));
  button.dataset.ranges = quotes.map(({ start, end }) => `${start}-${end}`).join(" ");
  // Looked up on the click, since an import may have moved the columns.
  button.addEventListener("click", () => {
    const report = reportOf(report_id);
    if (report) button.dataset.report = report.id.replace("report-", "");
    else delete button.dataset.report;
  });
  return button;
}

// What the reports said leaves the draft's box, for a copy of the page's own table with its links.
async function showDraft(reply, { answer, draft }) {
  await refresh();
  const own = (one) => one.dataset.compared === `${draft.date} ${draft.image}`;
  const table = draft.comparison && [...document.querySelectorAll("[data-compared]")].find(own)?.firstElementChild;
  if (!table) return;
  reply.replaceChildren(answer.slice(0, answer.lastIndexOf("\n\nComparison")));
  reply.after(table.cloneNode(true));
}

function showTurns(isShown) {
  turns.hidden = !isShown;
  Object.assign(hide, { hidden: false, textContent: isShown ? "Hide answers" : "Show answers" });
}

hide.addEventListener("click", () => showTurns(turns.hidden));

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const question = form.elements.question.value;
  const asked = element("p", { className: "asked" }, question);
  const reply = element("div", { className: "answer" }, "…");
  form.reset();
  showTurns(true);
  turns.append(asked, reply);
  try {
    const body = { patient_id: subject().patient_id, question, earlier: earlier.slice(-REMEMBERED) };
    const answer = await call("/api/questions", body);
    if (!answer.citations.every(isOnThePage)) await refresh().catch(() => {});
    const byReport = Map.groupBy(answer.citations, (one) => one.report_id);
    reply.replaceChildren(answer.answer, " ", ...[...byReport.values()].map(citation));
    if (answer.note) reply.append(element("p", { className: "note" }, answer.note));
    reply.classList.toggle("draft", Boolean(answer.draft));
    if (answer.draft) await showDraft(reply, answer);
    else earlier.push({ question, answer: answer.answer });
  } catch (error) {
    reply.replaceChildren(element("p", { className: "alert" }, error.message));
  }
  turns.scrollTop = asked.offsetTop;
});
