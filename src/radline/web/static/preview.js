// Shows how files would be read. The import is sent exactly what the preview on the screen was sent.
import { day } from "./dates.js";
import { call, element } from "./server.js";

const [dialog, tables, remarks, counts, confirm, owner] = ["preview", "tables", "remarks", "counts", "confirm", "owner"].map(
  (id) => document.getElementById(id),
);
const form = dialog.querySelector("form");
let open = null;

export function problemItem(line) {
  return element("li", { className: /^(Skipped|Failed|Doubt)/.test(line) ? "alert" : "" }, line);
}

export function preview(files, onImport) {
  open?.requests.abort();
  open = { files, onImport, mappings: {}, requests: new AbortController(), isReading: false, isBehind: false };
  form.reset();
  owner.hidden = true;
  tables.replaceChildren();
  remarks.replaceChildren();
  if (!dialog.open) dialog.showModal();
  update();
}

function request({ files, mappings }) {
  const body = new FormData();
  for (const [name, value] of new FormData(form)) if (value) body.append(name, value);
  body.append("mappings", JSON.stringify(mappings));
  for (const [path, file] of files) body.append("files", file, path);
  return body;
}

// One reading at a time. What is changed meanwhile is read next.
async function update() {
  const own = open;
  own.isBehind = true;
  confirm.disabled = true;
  Object.assign(counts, { className: "", textContent: "Reading…" });
  if (own.isReading) return;
  own.isReading = true;
  let reply;
  while (own.isBehind && own === open) {
    own.isBehind = false;
    own.sent = request(own);
    reply = await call("/api/imports/preview", own.sent, own.requests.signal).catch((error) => error);
  }
  own.isReading = false;
  if (own !== open) return;
  if (reply instanceof Error) Object.assign(counts, { className: "alert", textContent: reply.message });
  else show(reply);
}

function show(reply) {
  const focused = document.activeElement.id;
  const scrolled = [...tables.querySelectorAll(".wide")].map((part) => part.scrollLeft);
  tables.replaceChildren(...reply.tables.map((table, at) => tableSection(table, at, reply.roles)));
  if (reply.more_tables) tables.append(note(`${reply.more_tables} more layout(s) are not shown. They are in the counts.`));
  tables.querySelectorAll(".wide").forEach((part, at) => (part.scrollLeft = scrolled[at] ?? 0));
  document.getElementById(focused)?.focus({ preventScroll: true });
  owner.hidden = reply.tables.length && !reply.understood.length && !form.elements.patient.value;
  remarks.replaceChildren(
    ...listed("Not read, or in doubt", reply.problems),
    ...(reply.more_problems ? [note(`${reply.more_problems.toLocaleString("en")} more are not shown.`)] : []),
    ...listed(reply.tables.length ? "How the other files are read" : "How the files are read", reply.understood),
  );
  counts.textContent = `${reply.summary}.`;
  const doubts = reply.problems.filter((line) => line.startsWith("Doubt")).length;
  if (doubts) counts.append(` ${doubts} doubt(s).`);
  confirm.disabled = Object.keys(reply.outcomes).every((name) => ["skipped", "set aside"].includes(name));
}

function note(words) {
  return element("p", { className: "note" }, words);
}

function listed(title, lines) {
  return lines.length ? [element("h3", {}, title), element("ul", { className: "lines" }, ...lines.map(problemItem))] : [];
}

function tableSection({ layout, sources, rows, first_dates }, number, roles) {
  const columns = new Map(Object.entries(layout.columns)); // a header could be "constructor"
  const style = (name) => (columns.has(name) ? "" : "unused");
  const menus = layout.header.map((name, at) => {
    const options = roles.map((role) => new Option(role.words, role.name));
    const menu = element("select", { id: `role-${number}-${at}`, className: style(name) }, new Option("Not used", ""), ...options);
    return Object.assign(menu, { value: columns.get(name) ?? "", disabled: !name, ariaLabel: `Role of ${name || "a column with no header"}` });
  });

  function choose({ target }) {
    const role = roles.find(({ name }) => name === target.value);
    const header = layout.header[menus.indexOf(target)];
    menus.forEach((menu, at) => {
      if (layout.header[at] === header) menu.value = target.value;
      else if (role && !role.may_repeat && menu.value === role.name) menu.value = "";
    });
    const chosen = menus.map((menu, at) => [layout.header[at], menu.value]).filter(([, value]) => value);
    open.mappings[layout.key] = Object.fromEntries(chosen);
  }

  const heads = layout.header.map((name, at) => element("th", { scope: "col" }, name, menus[at]));
  const cells = (row) => layout.header.map((name, at) => element("td", { className: style(name), title: row[at] ?? "" }, row[at] ?? ""));
  const body = rows.map((row) => element("tr", {}, ...cells(row)));
  const table = element("table", { onchange: choose }, element("thead", {}, element("tr", {}, ...heads)), element("tbody", {}, ...body));
  const title = sources.length > 1 ? `${sources[0]}, and ${sources.length - 1} more with these headers` : sources[0];
  const missing = layout.missing.map((name) => roles.find((role) => role.name === name).words.toLowerCase());
  const unused = layout.header.filter((name) => name && !columns.has(name));
  const dates = first_dates.map(({ written, read }) => `${written} → ${read ? day(read) : "?"}`);
  return element(
    "section",
    {},
    element("h3", {}, title),
    missing.length ? note(`Choose the column that has the ${missing.join(", and the ")}.`) : "",
    layout.dates === "ambiguous" ? note("Its dates could be read either way. Choose their order above.") : "",
    element("div", { className: "wide" }, table),
    element("p", {}, `${layout.header.length} columns; ${unused.length ? `not used: ${unused.join(", ")}` : "all are used"}.`),
    dates.length ? element("p", { className: "dates" }, `First dates: ${dates.join(" · ")}`) : "",
  );
}

form.addEventListener("change", ({ target }) => target.matches("select") && update());
form.elements.patient.addEventListener("input", update);
form.addEventListener("submit", (event) => event.preventDefault());
confirm.addEventListener("click", () => {
  open.onImport(open.sent);
  dialog.close();
});
dialog.addEventListener("close", () => {
  if (dialog.open) return; // for other files, dropped since
  open.requests.abort();
  open = null;
  tables.replaceChildren();
});
