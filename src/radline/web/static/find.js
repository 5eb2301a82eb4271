// A question becomes a filter, which fills the form, so that people see what was searched and can change it.
import { call, say } from "./server.js";

document.getElementById("question")?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const fault = document.getElementById("fault");
  fault.textContent = "";
  say("Asking the model…");
  try {
    const filter = await call("/api/find/question", { question: event.target.elements.question.value });
    const isSet = ([, value]) => ![null, false, "any"].includes(value) && value.length !== 0;
    sessionStorage.setItem("question", event.target.elements.question.value);
    location.search = new URLSearchParams(Object.entries(filter).filter(isSet));
  } catch (error) {
    say("");
    fault.textContent = error.message;
    document.getElementById("results").replaceChildren();
  }
});

// The question stays beside the filter that it became, and out of the address.
const asked = document.querySelector("#question input");
if (asked) asked.value = sessionStorage.getItem("question") ?? "";
sessionStorage.removeItem("question");
