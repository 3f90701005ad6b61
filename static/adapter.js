// Wires the adapter check. Each run has a Python of its own, so stopping it costs the page nothing.

import { start } from "./runtime.js";

const [section, code, dialect, button, result] = ["", "-code", "-dialect", "-run", "-result"].map((part) =>
  document.getElementById(`adapter${part}`),
);
const LABEL = button.textContent;
let python = null;

async function check() {
  python = start({ onProgress() {}, onFailure() {} });
  button.textContent = "Stop";
  result.textContent = "Running…";
  try {
    const reply = await python.ask({ action: "adapter.check", form: { code: code.value, dialect: dialect.value } });
    result.innerHTML = reply.regions[result.id];
  } catch (error) {
    result.textContent = error.message;
  }
  python.stop();
  python = null;
  button.textContent = LABEL;
}

button.addEventListener("click", () => (python ? python.stop("Stopped, so nothing was checked.") : check()));
// No verdict may stay beside code that it is not for.
section.addEventListener("input", () => (python ? python.stop("") : result.replaceChildren()));
// The paste box's undo is not for this box.
section.addEventListener("keydown", (event) => event.stopPropagation());
