// Laying out a whole cohort is slow, so only the first matches stay on the page.
const SHOWN = 200;
const body = document.getElementById("patients");
const more = document.getElementById("more");
const rows = [...body.rows].map((row) => [row, [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase()]);

function filter(query) {
  const words = query.toLowerCase().split(/\s+/);
  const found = rows.filter(([, text]) => words.every((word) => text.includes(word)));
  body.replaceChildren(...found.slice(0, SHOWN).map(([row]) => row));
  more.hidden = found.length > 0 && found.length <= SHOWN;
  more.textContent = found.length ? `Showing ${SHOWN} of ${found.length}. Search to narrow them down.` : "No match.";
}

document.getElementById("search").addEventListener("input", (event) => filter(event.target.value));
filter("");
