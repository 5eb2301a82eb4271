// Who is at this browser. A request that lacks a session or a name asks for it, and is then sent again.
// No patient stays on the screen of a session that has ended.
const [SIGNED_OUT, NAME_NEEDED] = [401, 428];
const PROXY_GOT_NO_ANSWER = [502, 504];
const LOOK_EVERY_MS = 15_000;
export const UNATTENDED = { "Radline-Unattended": "true" };
const who = document.getElementById("who");
const tabs = new BroadcastChannel("session");
let naming = null;
let asking = null;
const typedIn = new Set();

async function send(url, request) {
  const response = await fetch(url, request).catch(() => null);
  if (response && !PROXY_GOT_NO_ANSWER.includes(response.status)) return response;
  throw Object.assign(new Error("Radline cannot be reached. Is its server still running?"), { isUnreached: true });
}

function show(name) {
  who.defaultValue = who.value = name;
}

async function signIn(fields) {
  const request = { method: "POST", body: new URLSearchParams(fields), headers: { Accept: "application/json" } };
  const response = await send("/sign-in", request);
  const { name, detail } = await response.json();
  if (!response.ok) throw Object.assign(new Error(detail), { status: response.status });
  show(name);
  tabs.postMessage(name);
}

// Resolves to whether they answered.
function ask(isSignedOut) {
  const dialog = document.getElementById("signing-in").content.firstElementChild.cloneNode(true);
  const form = dialog.querySelector("form");
  const { title } = document;
  const wantToken = (isWanted) => {
    document.documentElement.classList.toggle("signed-out", isWanted);
    document.title = isWanted ? "Sign in · Radline" : title;
    for (const part of dialog.querySelectorAll("[data-signed-in]")) part.hidden = isWanted;
    for (const part of dialog.querySelectorAll("[data-signed-out]")) part.hidden = !isWanted;
    form.elements.token.disabled = !isWanted;
  };
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    try {
      await signIn(new FormData(form));
      dialog.close("answered");
    } catch (error) {
      if (error.status === SIGNED_OUT) wantToken(true);
      dialog.querySelector(".alert").textContent = error.message;
    }
  });
  dialog.addEventListener("signed-out", () => wantToken(true));
  dialog.querySelector("[data-discard]").addEventListener("click", () => leave());
  wantToken(isSignedOut);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      const isAnswered = dialog.returnValue === "answered";
      if (isCovered() && !isAnswered) return dialog.showModal(); // Escape must not show the page
      if (isCovered()) fetch(location.href).catch(() => {}); // so that the access log has who now sees it
      wantToken(false);
      dialog.remove();
      resolve(isAnswered);
    });
  });
}

function askOnce(isSignedOut) {
  if (isSignedOut) document.getElementById("asking")?.dispatchEvent(new Event("signed-out"));
  return (asking ??= ask(isSignedOut).finally(() => (asking = null)));
}

function isCovered() {
  return document.documentElement.classList.contains("signed-out");
}

// A list's filter is in the address, so it is not lost.
function hasUnsentWork() {
  const isWork = (field) => field.closest("dialog, [contenteditable]") || ["text", "textarea", "file"].includes(field.type);
  return [...typedIn].some((field) => field !== who && isWork(field) && field.value !== "" && field.checkVisibility());
}

// Unsent work waits behind a cover. Without any, the page goes.
function end(back) {
  if (asking || hasUnsentWork()) askOnce(true);
  else leave(back);
}

// While the server is silent, the end that it last gave holds.
function watchForTheEnd() {
  let [ends, timer] = [Infinity, null];
  async function look() {
    try {
      const response = await fetch("/session", { headers: UNATTENDED, signal: AbortSignal.timeout(LOOK_EVERY_MS) });
      ends = Date.now() + 1000 * (await response.json()).seconds_left;
    } catch {}
    const left = ends - Date.now();
    if (left <= 0) end(location.pathname + location.search);
    clearTimeout(timer);
    timer = setTimeout(look, left > 0 ? Math.min(left, LOOK_EVERY_MS) : LOOK_EVERY_MS);
  }
  document.addEventListener("input", ({ target }) => target.closest("#asking") || typedIn.add(target));
  document.addEventListener("visibilitychange", () => document.hidden || look());
  look();
}

export async function reach(url, request) {
  await naming;
  const response = await send(url, request);
  if (![SIGNED_OUT, NAME_NEEDED].includes(response.status)) return response;
  if (await askOnce(response.status === SIGNED_OUT)) return reach(url, request);
  throw new Error("That was not done, since it needs your name.");
}

export function watchTopBar(complain) {
  who.addEventListener("change", () => {
    // A change that waits on a refused name fails with it, so that it is not signed with the earlier one.
    naming = signIn({ name: who.value }).catch((error) => {
      show(who.defaultValue);
      if (error.status !== SIGNED_OUT) throw error;
      end(location.pathname + location.search);
    });
    naming.catch((error) => complain(error.message)).finally(() => (naming = null));
  });
  document.getElementById("sign-out")?.addEventListener("click", async () => {
    try {
      await send("/sign-out", { method: "POST" });
      tabs.postMessage(null);
      leave();
    } catch (error) {
      complain(error.message);
    }
  });
  // The tabs share one session, so none may go on showing an earlier name, or a patient after sign-out.
  tabs.addEventListener("message", ({ data: name }) => {
    if (name === null) return end();
    show(name);
    if (isCovered()) document.getElementById("asking")?.close("answered");
  });
  tabs.postMessage(who.defaultValue);
  if (document.getElementById("sign-out")) watchForTheEnd();
}

// The page is hidden first, since a server may be slow to answer.
function leave(back = "/") {
  document.documentElement.classList.add("signed-out");
  location.replace(back === "/" ? "/sign-in" : `/sign-in?${new URLSearchParams({ next: back })}`);
}
