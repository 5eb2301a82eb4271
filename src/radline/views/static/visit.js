// Lays the visit sheet out from the parts of the page, and leaves out what matters least until it fits.
const SHEET = { exams: 6, rows: 24, plots: 2, tasks: 5, fewestRows: 5, mostNews: 12 };
const SHEET_HEIGHT = (255 / 25.4) * 96; // within the margins of Letter, the shorter paper

function copyOf(selector) {
  return [...document.querySelectorAll(selector)].map((one) => one.cloneNode(true));
}

function made(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

const isSaid = (cell) => cell.querySelector("button") !== null;

// Of the exams that speak of these rows: the first, which is their baseline, each row's last, and the newest.
function tellingColumns(rows, exams) {
  const all = Array.from({ length: exams }, (_, at) => at + 1);
  const telling = all.filter((at) => at === exams || !rows.length || rows.some((row) => isSaid(row.cells[at])));
  const latest = rows.map((row) => telling.findLast((at) => isSaid(row.cells[at])) ?? exams);
  return [...new Set([exams, telling[0], ...latest, ...telling.toReversed()])].slice(0, SHEET.exams);
}

function sheetGrid() {
  const [grid] = copyOf("#timeline table");
  const exams = grid.rows[0].cells.length - 1;
  for (const row of [...grid.rows]) {
    row.hidden = row.parentElement.hidden = false;
    if (row.matches(".band")) row.remove();
  }
  for (const gap of grid.querySelectorAll(".gap")) {
    gap.replaceWith(...Array.from({ length: gap.colSpan }, () => made("td", "silent", "–")));
  }
  const rows = [...grid.querySelectorAll("[data-rank]")].sort((a, b) => a.dataset.rank - b.dataset.rank);
  const isNews = (row) => row.closest(".of-news") !== null;
  const news = rows.filter(isNews);
  const wanted = [...news, ...rows.filter((row) => !isNews(row) && !row.closest(".of-minor"))].slice(0, SHEET.rows);
  const fewest = Math.max(SHEET.fewestRows, Math.min(news.length, SHEET.mostNews));
  const columns = tellingColumns(wanted.slice(0, fewest), exams);
  const kept = wanted.filter((row) => columns.some((at) => isSaid(row.cells[at])));
  for (const row of grid.rows) {
    for (const cell of [...row.cells].filter((_, at) => at && !columns.includes(at))) cell.remove();
  }
  if (rows.length) grid.replaceChildren(grid.tHead, made("tbody", "", ...kept));
  const count = (shown, all, what) => (shown < all ? `${shown} of ${all} ${what}` : "");
  const leftOut = () =>
    [count(kept.length, rows.length, "findings, by concern"), count(columns.length, exams, "exams")]
      .filter(Boolean)
      .join("; ");
  return { grid, kept, fewest, leftOut };
}

function layOutSheet() {
  const [, month, day, year] = new Date().toDateString().split(" ");
  const { grid, kept, fewest, leftOut } = sheetGrid();
  const note = made("p", "left-out");
  const plots = copyOf(".grown").slice(0, SHEET.plots);
  for (const plot of plots) {
    const said = [...plot.querySelectorAll(".said")];
    const growth = said.findLast((one) => one.textContent.includes("doubling")) ?? said.at(-1) ?? "";
    plot.querySelector("p").replaceChildren(plot.querySelector("b"), " ", growth);
  }
  const sheet = made(
    "div",
    "",
    ...copyOf("#banner h1"),
    document.getElementById("span").textContent,
    made("p", "dated", `Visit sheet, printed ${Number(day)} ${month} ${year}. ${document.getElementById("as-of").textContent}`),
    ...copyOf("#overview > :is(.alert, .note, .part):not([hidden]), #overview .pair > p"),
    grid,
    note,
    made("div", "plots", ...plots),
    ...copyOf("footer"),
  );
  const [tasks, more] = [[...sheet.querySelectorAll(".task")], sheet.querySelector("#more-to-do")];
  more?.replaceWith(...tasks.filter((task, at) => more.contains(task) && at < SHEET.tasks));
  if (tasks.length > SHEET.tasks) tasks[SHEET.tasks - 1].after(made("p", "quiet", `${tasks.length - SHEET.tasks} more`));
  for (const list of sheet.querySelectorAll("details")) list.replaceWith(made("p", "quiet", list.firstElementChild.textContent));
  for (const tool of sheet.querySelectorAll(".buttons, .sources, h2 ~ .link, input, footer a")) tool.remove();
  for (const named of sheet.querySelectorAll("[id]")) named.removeAttribute("id");
  sheet.id = "sheet";
  sheet.ariaHidden = true;
  document.getElementById("sheet")?.remove();
  document.body.append(sheet);
  document.body.classList.add("visit");

  const isTooLong = () => {
    note.textContent = leftOut() && `Shown: ${leftOut()}.`;
    return sheet.offsetHeight > SHEET_HEIGHT;
  };
  while (isTooLong() && kept.length > fewest) kept.pop().remove();
  if (isTooLong()) sheet.querySelector(".plots").remove();
  if (isTooLong()) sheet.style.zoom = SHEET_HEIGHT / sheet.offsetHeight;
}

document.addEventListener("click", ({ target }) => {
  if (target.id !== "visit") return;
  layOutSheet();
  print();
});
addEventListener("afterprint", () => {
  document.body.classList.remove("visit");
  document.getElementById("sheet")?.remove();
});
