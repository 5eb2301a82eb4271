// Talks to the server, and keeps the page in step with it.
import { reach } from "./session.js";

export async function call(url, body, signal) {
  const isForm = body instanceof FormData;
  const request = body && {
    method: "POST",
    body: isForm ? body : JSON.stringify(body),
    headers: isForm ? {} : { "Content-Type": "application/json" },
  };
  const response = await reach(url, { ...request, signal });
  const reply = await response.json().catch(() => ({}));
  if (response.ok) return reply;
  throw Object.assign(new Error(reply.detail ?? `The server answered ${response.status}.`), { status: response.status });
}

let latest = 0;

// Only the live parts are replaced, so the conversation and what is being typed stay.
export async function refresh({ headers } = {}) {
  const own = ++latest;
  const response = await reach(location.href, { headers });
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (own !== latest) return;
  const live = (page) => [...page.querySelectorAll("[data-live]")].map((part) => part.id).join();
  // The patient was merged away, or has lost or regained their timeline.
  if (response.redirected || live(fresh) !== live(document)) return location.replace(response.url);
  document.dispatchEvent(new Event("refreshing"));
  for (const old of document.querySelectorAll("[data-live]")) {
    const part = fresh.getElementById(old.id);
    const hadFocus = old.contains(document.activeElement);
    old.replaceWith(part);
    if (hadFocus) Object.assign(part, { tabIndex: -1 }).focus({ preventScroll: true });
  }
  document.dispatchEvent(new Event("refreshed"));
}

// A list that could not be searched is taken away, so that nobody takes it for the result.
export function searchBy(form) {
  async function search(event) {
    event.preventDefault();
    history.replaceState(null, "", `?${new URLSearchParams([...new FormData(form)].filter(([, value]) => value))}`);
    await refresh().catch((error) => {
      const fault = element("p", { className: "empty alert", role: "alert" }, error.message);
      document.getElementById("listing").replaceChildren(fault);
    });
  }
  form.addEventListener("input", search);
  form.addEventListener("submit", search);
}

let fading;

export function say(words, isFault = false) {
  clearTimeout(fading);
  if (words && !isFault && !words.endsWith("…")) fading = setTimeout(() => say(""), 5000);
  Object.assign(document.getElementById("said"), { textContent: words, className: isFault ? "fault" : "" });
}

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function signer() {
  return document.getElementById("who").value.trim() || null;
}

export function subject() {
  return JSON.parse(document.getElementById("subject")?.dataset.with ?? "{}");
}
