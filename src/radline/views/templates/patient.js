const timeline = document.getElementById("timeline");
const why = document.getElementById("why");

function show(button) {
  const { report, ranges = "", name, why: reason } = button.dataset;
  const spans = ranges.split(" ").map((range) => range.split("-").map(Number));
  for (const old of document.querySelectorAll(".quoted, .chosen")) old.classList.remove("quoted", "chosen");
  for (const article of document.querySelectorAll("article")) article.hidden = article.id !== `report-${report}`;
  const pieces = [...document.querySelectorAll(`#report-${report} [data-at]`)].filter((piece) =>
    spans.some(([start, end]) => start <= piece.dataset.at && piece.dataset.at < end),
  );
  for (const piece of pieces) piece.classList.add("quoted");
  button.classList.add("chosen");
  why.hidden = !name;
  why.textContent = name ? `In the row “${name}”: ${reason}.` : "";
  pieces[0]?.scrollIntoView({ block: "nearest" });
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("button[data-report]");
  if (button) show(button);
});
document.getElementById("visit").addEventListener("click", () => {
  document.body.classList.add("visit");
  print();
});
addEventListener("afterprint", () => document.body.classList.remove("visit"));
timeline.scrollLeft = timeline.scrollWidth;
