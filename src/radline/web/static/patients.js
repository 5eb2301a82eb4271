import { call, element, refresh } from "./server.js";

const find = document.getElementById("find");
const form = document.getElementById("import");
const [stage, understood, again] = ["stage", "understood", "again"].map((id) => document.getElementById(id));
const bar = form.querySelector("progress");
let last = [];
form.elements.columns.value ||= localStorage.getItem("columns") ?? "";
form.querySelector("details").open = Boolean(form.elements.columns.value);

function search(event) {
  event.preventDefault();
  history.replaceState(null, "", `?${new URLSearchParams(new FormData(find))}`);
  refresh();
}

function summary({ patients, read, reused, ...rest }) {
  const others = { skipped: rest.skipped, failed: rest.failed, "set aside": rest.set_aside, repeated: rest.duplicates };
  const counts = Object.entries(others).filter(([, count]) => count).map(([name, count]) => `, ${count} ${name}`);
  return `${patients} patient(s): ${read} report(s) read, ${reused} already here${counts.join("")}.`;
}

async function watch(starting) {
  understood.replaceChildren();
  bar.removeAttribute("value");
  bar.hidden = false;
  Object.assign(stage, { className: "", textContent: "Sending…" });
  try {
    let state = await starting;
    sessionStorage.setItem("import", state.id);
    while (state.state === "running") {
      stage.textContent = state.total ? `${state.stage}: ${state.done} of ${state.total}` : `${state.stage}…`;
      if (state.total) bar.value = state.done / state.total;
      await new Promise((resume) => setTimeout(resume, 300));
      state = await call(`/api/imports/${state.id}`);
    }
    await refresh();
    if (state.error) throw new Error(state.error);
    stage.textContent = summary(state.run);
    understood.append(
      ...state.problems.map((line) => element("li", { className: line.startsWith("Set aside") ? "" : "alert" }, line)),
      ...state.understood.map((line) => element("li", {}, line)),
    );
    if (state.run.skipped) offerOptions();
    else form.elements.patient.value = ""; // or the next drop would go to the same patient
  } catch (error) {
    Object.assign(stage, { className: "alert", textContent: error.message });
    offerOptions();
  }
  bar.hidden = true;
  sessionStorage.removeItem("import");
}

function offerOptions() {
  again.hidden = !last.length;
  form.querySelector("details").open ||= !again.hidden;
}

// Each file goes with its path, since a folder's name says whose its text reports are.
async function send(files) {
  last = files;
  if (files.reduce((sum, [, file]) => sum + file.size, 0) > form.dataset.limit) {
    throw new Error(`That is more than ${form.dataset.limit / 1e6} MB; \`radline timeline\` takes larger files.`);
  }
  localStorage.setItem("columns", form.elements.columns.value);
  const body = new FormData();
  for (const name of ["patient", "dates", "columns"]) if (form.elements[name].value) body.append(name, form.elements[name].value);
  for (const [path, file] of files) body.append("files", file, path);
  return call("/api/imports", body);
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
  return send((await Promise.all(found)).flat());
}

find.addEventListener("input", search);
find.addEventListener("submit", search);
form.elements.files.addEventListener("change", ({ target }) => {
  watch(send([...target.files].map((file) => [file.name, file])));
  target.value = "";
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (last.length) watch(send(last));
});
document.addEventListener("click", (event) => event.target.id === "demo" && watch(call("/api/imports/demo", {})));
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    event.preventDefault();
    form.classList.toggle("over", name === "dragover");
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    if (name === "drop" && items.length) watch(dropped(items));
  });
}
if (sessionStorage.getItem("import")) watch(call(`/api/imports/${sessionStorage.getItem("import")}`));
