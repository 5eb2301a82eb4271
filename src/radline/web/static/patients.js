import { preview, problemItem } from "./preview.js";
import { call, refresh, searchBy, signer } from "./server.js";

const form = document.getElementById("import");
const [stage, understood, ledger] = ["stage", "understood", "ledger"].map((id) => document.getElementById(id));
const bar = form.querySelector("progress");
const PROBLEMS_SHOWN = 5;

function tell(words, isFault = false) {
  Object.assign(stage, { className: isFault ? "alert" : "", textContent: words });
}

async function watch(starting) {
  understood.replaceChildren();
  bar.removeAttribute("value");
  [bar.hidden, ledger.hidden] = [false, true];
  tell("Sending…");
  try {
    let state = await starting;
    sessionStorage.setItem("import", state.id);
    while (state.state === "running") {
      tell(state.total ? `${state.stage}: ${state.done} of ${state.total}` : `${state.stage}…`);
      if (state.total) bar.value = state.done / state.total;
      await new Promise((resume) => setTimeout(resume, 300));
      state = await call(`/api/imports/${state.id}`);
    }
    await refresh();
    Object.assign(ledger, { hidden: !state.ledger, href: `/import?id=${state.id}` });
    if (state.error) throw new Error(state.error);
    tell(`Imported ${state.summary}.${state.run.failed ? ` ${state.run.failed} failed.` : ""}`);
    const more = state.problems.length > PROBLEMS_SHOWN ? ["There are more; the import's page has them."] : [];
    understood.append(...[...state.problems.slice(0, PROBLEMS_SHOWN), ...more].map(problemItem));
  } catch (error) {
    tell(error.message, true);
  }
  bar.hidden = true;
  sessionStorage.removeItem("import");
}

// Each file goes with its path, since a folder's name says whose its text reports are.
function offer(files) {
  if (!files.length) return tell("There is no file in that.", true);
  if (files.reduce((sum, [, file]) => sum + file.size, 0) > form.dataset.limit) {
    return tell(`That is more than ${form.dataset.limit / 1e6} MB. Import it in parts.`, true);
  }
  preview(files, (body) => {
    if (signer()) body.append("by", signer());
    watch(call("/api/imports", body));
  });
}

async function filesIn(entry) {
  if (entry.isFile) return [[entry.fullPath, await new Promise((found, lost) => entry.file(found, lost))]];
  const reader = entry.createReader();
  const files = [];
  for (let batch; (batch = await new Promise((found, lost) => reader.readEntries(found, lost))).length; ) {
    files.push(...(await Promise.all(batch.map(filesIn))).flat());
  }
  return files;
}

async function dropped(items) {
  const found = items.map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry ? filesIn(entry) : [[item.getAsFile().name, item.getAsFile()]];
  });
  offer((await Promise.all(found)).flat());
}

searchBy(document.getElementById("narrow-patients"));
form.elements.files.addEventListener("change", ({ target }) => {
  offer([...target.files].map((file) => [file.name, file]));
  target.value = "";
});
document.addEventListener("click", (event) => event.target.id === "demo" && watch(call("/api/imports/demo", { by: signer() })));
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    event.preventDefault();
    form.classList.toggle("over", name === "dragover");
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    if (name === "drop" && items.length) dropped(items).catch((error) => tell(error.message, true));
  });
}
if (sessionStorage.getItem("import")) watch(call(`/api/imports/${sessionStorage.getItem("import")}`));
