// Wires the page's controls to app.py, and its replies to the page. It knows no tokens or money.

import { chosenFiles, droppedFiles, saveFile } from "./files.js";
import { start } from "./runtime.js";

const RATES_KEY = "llm-usage-rates-v1";
const PER_PASTE = { request: "", cache: "", reasoning: "" };
const PASTE_FIGURES = "#answer-top, #answer-more, #shown-reply, #cost";
const root = document.documentElement;
const byId = (id) => document.getElementById(id);
const controls = () => document.querySelectorAll("main [name]");

const python = start({
  onProgress: (text, fraction) => say(`${text}… ${Math.round(100 * fraction)}%`, Infinity),
  onFailure(reason) {
    say(reason, Infinity);
    closeLog();
  },
});
const redrawing = new Map(); // for each redraw under way, whether its input has changed since
let wanted = "paste"; // the view that the user last asked for
let fading = null;
let example = { paste: byId("paste").defaultValue, shown: "" }; // until the user touches it
let replaced = null; // what the user had typed before an example took its place
let reveals = false; // whether the next answer is to be scrolled to

function say(text, seconds = 8) {
  byId("status").textContent = text;
  clearTimeout(fading);
  fading = seconds < Infinity ? setTimeout(say, 1000 * seconds, "", Infinity) : null;
}

async function ask(action, { value = "", files } = {}) {
  const form = typed();
  const extras = action.startsWith("logs.");
  if (!action.startsWith("self_test.")) form.remembered = stored((storage) => storage.getItem(RATES_KEY)) ?? "";
  if (!action.startsWith("paste.")) delete form.paste;
  try {
    let reply = await python.ask({ action, value, form }, { files, extras });
    if (reply.needs_extras) reply = await python.ask({ action, value, form }, { extras: true });
    if (reply.remember) stored((storage) => storage.setItem(RATES_KEY, reply.remember));
    if (!fading && !action.endsWith(".step")) say("", Infinity);
    return reply;
  } catch (error) {
    say(error.message, Infinity);
    return failure(action);
  }
}

/** No figure may stay beside input that it is not for. */
function failure(action) {
  if (action.startsWith("self_test.")) {
    const regions = { "self-test-badge": "✗ Self-test could not finish", "self-test-result": "" };
    return { failed: true, regions, self_test: "fail" };
  }
  if (action.startsWith("logs.")) {
    byId("reading").hidden = true;
    clear("#log [id^=log-]:not(#log-source)");
  } else if (action === "paste.explain") clear(isAsBuilt() ? "#shown-reply" : PASTE_FIGURES);
  return { failed: true };
}

async function act(action, more) {
  if (action === "paste.explain" || action === "logs.show") return redraw(action);
  if (action === "self_test.start") delete root.dataset.selfTest;
  show(await ask(action, more));
}

/** One redraw of a kind is under way at a time, and a reply to older input is dropped. */
async function redraw(action) {
  if (redrawing.has(action)) return void redrawing.set(action, true);
  if ("ready" in root.dataset) byId("result").ariaBusy = "true";
  let reply;
  do {
    redrawing.set(action, false);
    reply = await ask(action);
  } while (redrawing.get(action));
  redrawing.delete(action);
  if (!redrawing.size) byId("result").ariaBusy = "false";
  show(reply);
  if (reveals) byId("answer-top").firstElementChild?.scrollIntoView({ block: "nearest" });
  reveals = false;
  if (reply.failed || "ready" in root.dataset) return;
  root.dataset.ready = "";
  setTimeout(act, 50, "self_test.start");
}

function show(reply) {
  const focused = document.activeElement;
  for (const [id, html] of Object.entries(reply.regions ?? {})) replace(byId(id), html);
  for (const [id, shows] of Object.entries(reply.shows ?? {})) byId(id).hidden = !shows;
  fill(reply.values ?? {});
  if (reply.opens) openDefinitions(reply.opens);
  showView(reply.view === wanted ? wanted : byId("log").hidden ? "paste" : "log");
  if (reply.progress || reply.shows?.reading) byId("progress").value = reply.progress ?? 0;
  if (reply.regions?.["files-problem"]) byId("files-problem").scrollIntoView({ block: "nearest" });
  if (reply.self_test) root.dataset.selfTest = reply.self_test;
  if (reply.download) saveFile(reply.download);
  if (reply.fragment) history.replaceState(null, "", `#${reply.fragment}`);
  if (reply.say) say(reply.say);
  if (reply.copy || reply.fragment) copy(reply.copy ?? location.href);
  if (focused.matches("button") && !focused.offsetParent) refocus(focused);
  if (reply.then) act(reply.then);
}

/** A folded table that the user opened stays open. */
function replace(region, html) {
  const isOpen = region.querySelector("details")?.open;
  region.innerHTML = html;
  if (isOpen) region.querySelector("details")?.setAttribute("open", "");
}

function clear(selector) {
  for (const region of document.querySelectorAll(selector)) region.replaceChildren();
}

/** The view that is hidden keeps no figures: they are drawn anew when it comes back. */
function showView(view) {
  const changes = byId("log").hidden !== (view !== "log");
  byId("log").hidden = view !== "log";
  byId("single").hidden = view === "log";
  clear(view === "log" ? PASTE_FIGURES : "#log-report");
  if (!changes || document.activeElement.matches("[name]:not(#log *)")) return;
  const { top } = byId("result").getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) byId("result").scrollIntoView();
}

/** A Python that stopped has taken the log with it. */
function closeLog() {
  byId("back").hidden = byId("reading").hidden = true;
  showView((wanted = "paste"));
}

/** A button that was drawn anew keeps the keyboard's place. */
function refocus({ value, dataset }) {
  const shown = [...document.querySelectorAll("#result :is(button, select)")].filter((b) => b.offsetParent);
  const alike = shown.filter((b) => b.dataset.set === dataset.set && b.dataset.action === dataset.action);
  (alike.find((button) => button.value === value) ?? alike[0] ?? shown[0])?.focus({ preventScroll: true });
}

function openDefinitions(names) {
  const key = names.join();
  if (byId("single").dataset.opens === key) return;
  byId("single").dataset.opens = key;
  for (const panel of document.querySelectorAll("#definitions details")) {
    if (panel.matches(".lookalikes")) continue;
    const within = [panel, ...panel.querySelectorAll("details")];
    panel.open = within.some(({ dataset }) => names.includes(dataset.dialect));
  }
}

function fill(values) {
  for (const control of controls()) if (control.name in values) control.value = values[control.name];
}

/** Whether the answer that was written into the page is still the one for its input. */
function isAsBuilt() {
  const { value, defaultValue } = byId("paste");
  return !("ready" in root.dataset) && value === defaultValue && !document.querySelector("[name=provider]").value;
}

function explain(values = {}) {
  fill(values);
  showView((wanted = "paste"));
  if (!("ready" in root.dataset) && !isAsBuilt()) {
    clear(PASTE_FIGURES);
    byId("answer-top").textContent = "The answer will appear here as soon as Python has loaded.";
  }
  act("paste.explain");
}

/** What was said of the last paste does not hold for a new one. */
function newPaste(values) {
  const examples = byId("more-examples");
  if (examples.selectedOptions[0].dataset.example !== values?.paste) examples.value = "";
  if (location.hash) history.replaceState(null, "", location.pathname + location.search);
  clear("#files-problem");
  explain({ ...PER_PASTE, ...values });
}

function drop(files, value) {
  wanted = "log";
  act("logs.drop", { files, value });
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

function typed() {
  return Object.fromEntries([...controls()].map(({ name, value }) => [name, value]));
}

function loadExample({ example: text, shown = "" }) {
  const { paste, shown: number, provider } = typed();
  if (paste && paste !== example?.paste) replaced = { paste, shown: number, provider };
  byId("undo").hidden = !replaced;
  example = { paste: text, shown };
  reveals = Boolean(text);
  newPaste({ ...example, provider: "" });
  if (!text) byId("paste").focus();
}

/** An example's number, and the way back from it, go with the example. */
function leaveExample(values = {}) {
  if (example?.shown && example.shown === byId("shown").value) fill({ shown: "" });
  example = replaced = null;
  byId("undo").hidden = true;
  newPaste(values);
}

/** A paste takes the place of an untouched example, where typing would add to it. */
function beforePaste({ target, data, type }) {
  if (target.id !== "paste" || (type === "beforeinput" && !(data?.length > 20))) return;
  if (target.value === example?.paste) target.select();
  reveals = true;
}

function openLink() {
  const link = new URLSearchParams(location.hash.slice(1));
  if (!link.has("usage")) return explain(PER_PASTE);
  const [paste, cache, reasoning, shown] = ["usage", "cache", "reasoning", "shown"].map((name) => link.get(name) ?? "");
  example = { paste, shown };
  explain({ ...PER_PASTE, paste, cache, reasoning, shown, provider: "" });
}

addEventListener("input", ({ target }) => {
  if (target.type === "file") return;
  const action = target.closest("[data-on-input]")?.dataset.onInput;
  if (target.id === "more-examples") target.value && loadExample(target.selectedOptions[0].dataset);
  else if (target.id === "paste") leaveExample();
  else if (action === "paste.explain") explain();
  else if (action) act(action);
});

addEventListener("paste", beforePaste);
addEventListener("beforeinput", beforePaste);
addEventListener("keydown", (event) => {
  if (!(replaced && event.key === "z" && (event.ctrlKey || event.metaKey))) return;
  if (event.target.matches("input")) return;
  event.preventDefault();
  leaveExample(replaced);
});

addEventListener("change", ({ target }) => {
  if (target.files?.length) drop(chosenFiles(target), target.dataset.drop);
});

addEventListener("click", ({ target }) => {
  const { dataset, value } = target.closest("button") ?? { dataset: {} };
  wanted = dataset.view ?? wanted;
  if (target.id === "undo") leaveExample(replaced), byId("paste").focus();
  else if (dataset.action) act(dataset.action, { value });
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
  droppedFiles(event.dataTransfer).then(drop, (error) => say(`The dropped files cannot be read: ${error.message}`));
});

addEventListener("hashchange", openLink);
openLink();
