// Wires the page's controls to app.py, and its replies to the page. It knows no tokens or money.

import { chosenFiles, droppedFiles, saveFile } from "./files.js";
import { start } from "./runtime.js";

const RATES_KEY = "llm-usage-rates-v1";
const PER_PASTE = { request: "", cache: "", reasoning: "" };
const root = document.documentElement;
const byId = (id) => document.getElementById(id);
const controls = () => document.querySelectorAll("main [name]");

const python = start({
  onProgress: (text, fraction) => say(`${text}… ${Math.round(100 * fraction)}%`, Infinity),
  onFailure: (reason) => say(reason, Infinity),
});
const asking = new Map(); // for each action under way, the ask to make once it ends
let answered = byId("paste").defaultValue; // the text that the answer on show is for
let fading;

function say(text, seconds = 8) {
  byId("status").textContent = text;
  clearTimeout(fading);
  if (seconds < Infinity) fading = setTimeout(() => say("", Infinity), 1000 * seconds);
}

/** One ask for each action is under way at a time, and a reply to older input is dropped. */
async function act(action, more = {}) {
  if (asking.has(action)) return void asking.set(action, more);
  asking.set(action, null);
  if (action === "self_test.start") delete root.dataset.selfTest;
  const form = Object.fromEntries([...controls()].map(({ name, value }) => [name, value]));
  if (action.startsWith("logs.")) form.remembered = stored((storage) => storage.getItem(RATES_KEY)) ?? "";
  if (!action.startsWith("paste.")) delete form.paste;
  let reply;
  try {
    const message = { action, value: more.value ?? "", form };
    reply = await python.ask(message, { files: more.files, extras: action.startsWith("logs.") });
    if (reply.needs_extras) reply = await python.ask(message, { extras: true });
  } catch (error) {
    reply = failure(action, form, error);
  }
  const next = asking.get(action);
  asking.delete(action);
  if (next) return act(action, next);
  if (action === "paste.explain" && !reply.failed) explained(form.paste);
  show(reply, action);
}

/** No figure may stay beside input that it is not for. */
function failure(action, form, error) {
  const stale = action.startsWith("logs.") ? "#log [id^=log-]" : "#answer, #shown-reply, #cost";
  if (action.startsWith("logs.") || (action === "paste.explain" && form.paste !== answered)) {
    for (const region of document.querySelectorAll(stale)) region.replaceChildren();
  }
  say(error.message, Infinity);
  return { failed: true, self_test: action.startsWith("self_test.") ? "fail" : undefined };
}

function explained(text) {
  answered = text;
  if ("ready" in root.dataset) return;
  root.dataset.ready = "";
  setTimeout(act, 50, "self_test.start");
}

function show(reply, action) {
  const focused = document.activeElement;
  if (!reply.failed && byId("status").textContent.endsWith("%")) say("");
  for (const [id, html] of Object.entries(reply.regions ?? {})) byId(id).innerHTML = html;
  for (const [id, shows] of Object.entries(reply.shows ?? {})) byId(id).hidden = !shows;
  fill(reply.values ?? {});
  if (reply.opens) openDefinitions(reply.opens);
  if (reply.view) showView(reply.view);
  if (["logs.drop", "logs.example", "logs.step", "logs.cancel"].includes(action)) {
    byId("reading").hidden = reply.progress === undefined;
    byId("progress").value = reply.progress ?? 0;
  }
  if (reply.self_test) root.dataset.selfTest = reply.self_test;
  if (reply.remember !== undefined) stored((storage) => storage.setItem(RATES_KEY, reply.remember));
  if (reply.download) saveFile(reply.download);
  if (reply.fragment) history.replaceState(null, "", `#${reply.fragment}`);
  if (reply.say) say(reply.say);
  if (reply.copy || reply.fragment) copy(reply.copy ?? location.href);
  if (!focused.isConnected) refocus(focused);
  if (reply.then) act(reply.then);
}

function showView(view) {
  const changes = byId("log").hidden !== (view !== "log");
  byId("log").hidden = view !== "log";
  byId("single").hidden = view === "log";
  if (view !== "log") byId("log-report").replaceChildren();
  if (changes && document.activeElement.name === undefined) byId("result").scrollIntoView({ block: "nearest" });
}

/** A button that was drawn anew keeps the keyboard's place. */
function refocus({ value, dataset }) {
  const buttons = [...document.querySelectorAll("#result button")].filter((button) => button.offsetParent);
  const alike = buttons.filter((b) => b.dataset.set === dataset.set && b.dataset.action === dataset.action);
  (alike.find((button) => button.value === value) ?? alike[0] ?? buttons[0])?.focus();
}

function openDefinitions(names) {
  const key = names.join();
  if (byId("single").dataset.opens === key) return;
  byId("single").dataset.opens = key;
  for (const panel of document.querySelectorAll("[data-dialect]")) {
    panel.open = names.includes(panel.dataset.dialect);
    if (panel.open) panel.parentElement.closest("details")?.setAttribute("open", "");
  }
}

function fill(values) {
  for (const control of controls()) if (control.name in values) control.value = values[control.name];
}

function explain(values = {}) {
  fill(values);
  showView("paste");
  if (!("ready" in root.dataset) && byId("paste").value !== answered) {
    byId("answer").textContent = "The answer will appear here as soon as Python has loaded.";
  }
  act("paste.explain");
}

function copy(text) {
  const refused = () => say("The browser would not copy that. Allow the clipboard, and try again.");
  navigator.clipboard?.writeText(text).catch(refused) ?? refused();
}

/** A browser can refuse storage altogether. The page then works without it. */
function stored(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function loadExample({ example, shown = "" }) {
  explain({ ...PER_PASTE, paste: example, shown, provider: "" });
}

function openLink() {
  const link = new URLSearchParams(location.hash.slice(1));
  const [cache, reasoning] = ["cache", "reasoning"].map((name) => link.get(name) ?? "");
  explain(link.has("usage") ? { ...PER_PASTE, paste: link.get("usage"), cache, reasoning } : {});
}

addEventListener("input", ({ target }) => {
  if (target.type === "file") return;
  const action = target.closest("[data-on-input]")?.dataset.onInput;
  if (target.id === "more-examples") target.value && loadExample(target.selectedOptions[0].dataset);
  else if (action === "paste.explain") explain(target.id === "paste" ? PER_PASTE : {});
  else if (action) act(action);
});

addEventListener("change", ({ target }) => {
  if (target.files?.length) act("logs.drop", { value: target.dataset.drop, files: chosenFiles(target) });
});

addEventListener("click", ({ target }) => {
  const { dataset, value } = target.closest("button") ?? { dataset: {} };
  if (dataset.action) act(dataset.action, { value });
  else if (dataset.set) explain({ [dataset.set]: value });
  else if (dataset.fill) explain(JSON.parse(dataset.fill));
  else if ("example" in dataset) loadExample(dataset);
});

addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  root.classList.add("dragging");
});
addEventListener("dragleave", () => root.classList.remove("dragging"));
addEventListener("drop", (event) => {
  root.classList.remove("dragging");
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  droppedFiles(event.dataTransfer).then(
    (files) => act("logs.drop", { files }),
    (error) => say(`The dropped files cannot be read: ${error.message}`),
  );
});

addEventListener("hashchange", openLink);
openLink();
