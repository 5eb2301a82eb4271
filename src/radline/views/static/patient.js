function show(button) {
  const { report, ranges = "", name, why: reason } = button.dataset;
  for (const old of document.querySelectorAll(".chosen")) old.classList.remove("chosen");
  for (const article of document.querySelectorAll("article")) article.hidden = article.id !== `report-${report}`;
  const spans = ranges.split(" ").filter(Boolean).map((range) => range.split("-").map(Number));
  quote(document.querySelector(`#report-${report} .text`), spans);
  button.classList.add("chosen");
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

document.addEventListener("click", (event) => {
  const button = event.target.closest("button[data-report]");
  if (button) show(button);
  if (event.target.id === "visit") {
    document.body.classList.add("visit");
    print();
  }
});
addEventListener("afterprint", () => document.body.classList.remove("visit"));
showLatest();
