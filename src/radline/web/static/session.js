// Who is at this browser. A request that lacks a session or a name asks for it, and is then sent again.
const [SIGNED_OUT, NAME_NEEDED] = [401, 428];
const PROXY_GOT_NO_ANSWER = [502, 504];
const who = document.getElementById("who");
const tabs = new BroadcastChannel("session");
let naming = null;
let asking = null;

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
  const wantToken = (isWanted) => {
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
  wantToken(isSignedOut);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "answered");
    });
  });
}

export async function reach(url, request) {
  await naming;
  const response = await send(url, request);
  if (![SIGNED_OUT, NAME_NEEDED].includes(response.status)) return response;
  const isSignedOut = response.status === SIGNED_OUT;
  asking ??= ask(isSignedOut).finally(() => (asking = null));
  if (await asking) return reach(url, request);
  throw new Error(isSignedOut ? "That was not done, since you are signed out." : "That was not done, since it needs your name.");
}

export function watchTopBar(complain) {
  who.addEventListener("change", () => {
    // A change that waits on a refused name fails with it, so that it is not signed with the earlier one.
    naming = signIn({ name: who.value }).catch((error) => {
      show(who.defaultValue);
      if (error.status !== SIGNED_OUT) throw error;
      complain("Your session has ended. Reload the page to sign in.");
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
  tabs.addEventListener("message", ({ data: name }) => (name === null ? leave() : show(name)));
  tabs.postMessage(who.defaultValue);
}

function leave() {
  location.replace("/sign-in");
}
