import { start } from "./runtime.js";

const [paste, status, answer] = ["paste", "status", "answer"].map((id) => document.getElementById(id));
const show = (text) => (status.textContent = text);
const python = start({ onProgress: show, onFailure: show });

async function explain() {
  answer.innerHTML = (await python.ask({ text: paste.value })).html;
  show("");
  document.documentElement.dataset.ready = "";
}

// onFailure has already said why.
const tryExplain = () => explain().catch(() => answer.replaceChildren());
paste.addEventListener("input", tryExplain);
tryExplain();
