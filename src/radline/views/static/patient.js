function show(button) {
  const { report, ranges, name, why: link, reason } = button.dataset;
  for (const old of document.querySelectorAll(".chosen")) old.classList.remove("chosen");
  for (const article of document.querySelectorAll("article")) article.hidden = article.id !== `report-${report}`;
  for (const old of document.querySelectorAll(".quoted")) old.replaceWith(...old.childNodes);
  paint(document.querySelector(`#report-${report} .text`), ranges);
  const hasRisen = !document.querySelector("aside").offsetHeight;
  document.body.classList.add("reading");
  button.classList.add("chosen");
  if (button.closest(".of-minor")) unfold(true);
  const why = document.getElementById("why");
  if (!why.contains(button)) {
    why.textContent = name ? `In the row “${name}”: ${link}.` : reason ? `Not understood: ${reason}.` : "";
    why.hidden = !why.textContent;
  }
  // After the workspace has shown its tools, which take room from the report.
  requestAnimationFrame(() => {
    document.querySelector(".quoted")?.scrollIntoView({ block: "nearest" });
    if (hasRisen) button.scrollIntoView({ block: "nearest" });
  });
}

function showCell(row, column) {
  const cell = document.querySelector(`#timeline .cell[data-row="${row}"][data-report="${column}"]`);
  cell.click();
  cell.focus();
}

// An address may end in #report=ID&ranges=START-END, to open those words.
function showLinked() {
  const { report: id, ranges = "" } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const report = [...document.querySelectorAll("article")].findIndex((article) => article.dataset.exam === id);
  if (report < 0) return;
  const cells = document.querySelectorAll(`#timeline .cell[data-report="${report}"]`);
  const cell = [...cells].find((one) => one.dataset.ranges.split(" ").includes(ranges.split(" ")[0]));
  if (cell) return showCell(cell.dataset.row, report);
  const link = document.createElement("button");
  Object.assign(link.dataset, { report, ranges });
  show(link);
}

function warnIfOutdated() {
  const { until } = document.documentElement.dataset;
  if (until) document.getElementById("outdated").hidden = new Date() < new Date(`${until}T00:00`);
}

// Opens the newest report that a sentence of the summary cites, and lists the others.
function showSources(sentence) {
  const sources = sentence.querySelector("template")?.content.cloneNode(true);
  if (!sources) return;
  const why = document.getElementById("why");
  why.replaceChildren("From: ", sources);
  why.hidden = false;
  why.lastElementChild.click();
  sentence.classList.add("chosen");
}

async function copySummary(button) {
  const summary = document.querySelector(".summary");
  try {
    await navigator.clipboard.writeText([...summary.children].map((one) => one.textContent).join("\n\n"));
    button.textContent = "Copied";
  } catch {
    // A browser may keep the clipboard from a page, as it does over plain HTTP.
    getSelection().selectAllChildren(summary);
    button.textContent = "Press Ctrl+C";
  }
  setTimeout(() => (button.textContent = "Copy"), 3000);
}

// Highlights the quoted ranges of a report, and underlines what was not understood.
function paint(text, quoted) {
  // Offsets count characters, where a string's own indices count UTF-16 units.
  const characters = [...text.textContent];
  const plain = (from, to) => [characters.slice(from, to).join("")];
  const underlined = wrapping(text.dataset.unplaced, "u", "unread", plain);
  text.replaceChildren(...wrapping(quoted, "mark", "quoted", underlined)(0, characters.length));
}

// Gives a function from two offsets to the nodes between them, with each of the ranges in an element.
function wrapping(ranges = "", tag, className, inner) {
  const spans = ranges.split(" ").filter(Boolean).map((range) => range.split("-").map(Number));
  spans.sort((a, b) => a[0] - b[0]);
  return (from, to) => {
    const nodes = [];
    let done = from;
    for (const span of spans) {
      const [start, end] = [Math.max(span[0], done), Math.min(span[1], to)];
      if (end <= start) continue;
      const wrapper = Object.assign(document.createElement(tag), { className });
      wrapper.append(...inner(start, end));
      nodes.push(...inner(done, start), wrapper);
      done = end;
    }
    return [...nodes, ...inner(done, to)];
  };
}

function underlineUnplaced() {
  for (const text of document.querySelectorAll("[data-unplaced]")) paint(text);
}

function showLatest() {
  for (const table of document.querySelectorAll("#pane, .scroll")) table.scrollLeft = table.scrollWidth;
}

// The state is the body's, so that it outlasts the workspace's redrawing of the grid.
function unfold(isOpen) {
  document.body.classList.toggle("unfolded", isOpen);
  document.getElementById("fold")?.setAttribute("aria-expanded", isOpen);
}

// A search looks in the folded rows too, and in each row's section and sentences.
function findRows(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  document.getElementById("timeline").classList.toggle("searched", words.length > 0);
  for (const section of document.querySelectorAll("#timeline tbody")) {
    const [band, ...rows] = section.rows;
    for (const row of rows) {
      const sentences = [...row.querySelectorAll(".cell")].map((cell) => cell.title);
      const text = [section.matches(".of-organ") && band.textContent, row.cells[0].textContent, ...sentences];
      row.hidden = !words.every((word) => text.filter(Boolean).join(" ").toLowerCase().includes(word));
    }
    section.hidden = rows.every((row) => row.hidden);
  }
}

// Long paragraphs are cut to a few lines, so that the grid starts on the first screen.
function offerMore() {
  for (const more of document.querySelectorAll(".brief:not(.in-full) .more")) {
    const text = more.closest(".brief").lastElementChild;
    more.hidden = text.scrollHeight <= text.clientHeight + 4;
  }
}

// The nearest cell that way, past those that say nothing.
function neighbour(button, key) {
  const cell = button.closest("td");
  const rows = [...cell.closest("table").querySelectorAll("tbody tr:has(td)")].filter((row) => row.offsetHeight);
  const isUpright = key === "ArrowUp" || key === "ArrowDown";
  const columns = (row) => [...row.cells].flatMap((one) => Array(one.colSpan).fill(one));
  const column = columns(cell.parentElement).indexOf(cell);
  const line = isUpright ? rows.map((row) => columns(row)[column]) : [...cell.parentElement.cells].slice(1);
  if (key === "ArrowUp" || key === "ArrowLeft") line.reverse();
  return line.slice(line.indexOf(cell) + 1).map((one) => one.querySelector("button")).find(Boolean);
}

document.addEventListener("keydown", (event) => {
  const isPlain = !(event.altKey || event.ctrlKey || event.metaKey || event.shiftKey);
  const next = isPlain && event.key.startsWith("Arrow") && event.target.matches("#timeline tbody td button") && neighbour(event.target, event.key);
  if (!next) return;
  event.preventDefault();
  next.focus();
  next.click();
});
document.addEventListener("input", ({ target }) => target.id === "find-row" && findRows(target.value));
document.addEventListener("refreshed", () => {
  unfold(document.body.classList.contains("unfolded"));
  underlineUnplaced();
  offerMore();
});
addEventListener("resize", offerMore);
document.addEventListener("click", (event) => {
  const button = event.target.closest("button[data-report]");
  if (button) show(button);
  const sentence = event.target.closest(".said");
  if (sentence && (event.target.matches(".sources") || getSelection().isCollapsed)) showSources(sentence);
  if (event.target.id === "copy") copySummary(event.target);
  if (event.target.id === "fold") unfold(event.target.getAttribute("aria-expanded") === "false");
  if (event.target.matches(".more")) {
    event.target.textContent = event.target.closest(".brief").classList.toggle("in-full") ? "Less" : "More";
  }
  if (event.target.id === "close-report") document.body.classList.remove("reading");
  const cell = event.target.closest("[data-choose]");
  if (cell) showCell(...JSON.parse(cell.dataset.choose));
});
addEventListener("hashchange", showLinked);
warnIfOutdated();
showLatest();
underlineUnplaced();
offerMore();
document.getElementById("pane").focus({ preventScroll: true });
showLinked();
