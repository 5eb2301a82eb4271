function show(button) {
  const { report, ranges = "", name, why: reason } = button.dataset;
  for (const old of document.querySelectorAll(".chosen")) old.classList.remove("chosen");
  for (const article of document.querySelectorAll("article")) article.hidden = article.id !== `report-${report}`;
  const spans = ranges.split(" ").filter(Boolean).map((range) => range.split("-").map(Number));
  quote(document.querySelector(`#report-${report} .text`), spans);
  button.classList.add("chosen");
  if (button.closest(".of-minor")) unfold(true);
  const why = document.getElementById("why");
  why.hidden = !name;
  why.textContent = name ? `In the row “${name}”: ${reason}.` : "";
}

function quote(text, spans) {
  for (const old of document.querySelectorAll(".quoted")) old.replaceWith(...old.childNodes);
  // Offsets count characters, where a string's own indices count UTF-16 units.
  const characters = [...text.textContent];
  const pieces = [];
  let done = 0;
  for (const [start, end] of spans.sort((a, b) => a[0] - b[0])) {
    if (end <= done) continue;
    const mark = Object.assign(document.createElement("mark"), { className: "quoted" });
    mark.textContent = characters.slice(Math.max(start, done), end).join("");
    pieces.push(characters.slice(done, start).join(""), mark);
    done = end;
  }
  text.replaceChildren(...pieces, characters.slice(done).join(""));
  pieces[1]?.scrollIntoView({ block: "nearest" });
}

function showLatest() {
  const timeline = document.getElementById("timeline");
  timeline.scrollLeft = timeline.scrollWidth;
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
    const text = more.previousElementSibling;
    more.hidden = text.scrollHeight <= text.clientHeight + 4;
  }
}

document.addEventListener("input", ({ target }) => target.id === "find" && findRows(target.value));
document.addEventListener("refreshed", () => {
  unfold(document.body.classList.contains("unfolded"));
  offerMore();
});
addEventListener("resize", offerMore);
document.addEventListener("click", (event) => {
  const button = event.target.closest("button[data-report]");
  if (button) show(button);
  if (event.target.id === "fold") unfold(event.target.getAttribute("aria-expanded") === "false");
  if (event.target.matches(".more")) {
    event.target.textContent = event.target.parentElement.classList.toggle("in-full") ? "Less" : "More";
  }
  if (event.target.id === "visit") {
    document.body.classList.add("visit");
    print();
  }
});
addEventListener("afterprint", () => document.body.classList.remove("visit"));
showLatest();
offerMore();
