// Wires the page's controls to app.py, and its replies to the page. It knows no tokens or money.

import { chosenFiles, droppedFiles, saveFile } from "./files.js";
import { keep, keptFiles, RATES_KEY, FILES_KEY, TERMS_KEY, stored } from "./kept.js";
import { start } from "./runtime.js";

const PER_PASTE = { request: "", cache: "", reasoning: "" };
const PASTE_FIGURES = "#answer-top, #answer-more, #shown-reply, #cost";
const LOG_FIGURES = "#log-headline, #workspace > section > [id^=log-]";
const STEERING = ["tab", "picked", "sort", "measure", "places", "shelf"]; // what the Back button restores
const root = document.documentElement;
const main = document.querySelector("main");
const byId = (id) => document.getElementById(id);
const controls = () => document.querySelectorAll("main [name]");

const python = start({
  onProgress: (text, fraction) => say(`${text}… ${Math.round(100 * fraction)}%`, Infinity),
  onFailure(reason) {
    say(reason, Infinity);
    closeLog();
    restored = null;
  },
});
const redrawing = new Map(); // for each redraw under way, whether its input has changed since
let restored = null; // the list of kept price files that Python has been sent
let returning = null; // the place that the Back button is on its way to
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
  if (!action.startsWith("paste.")) delete form.paste;
  try {
    if (!action.startsWith("self_test.")) {
      form.price_files = await restorePriceFiles();
      form.remembered = stored((storage) => storage.getItem(RATES_KEY) ?? "");
    }
    let reply = await python.ask({ action, value, form }, { files, extras });
    if (reply.needs_extras) reply = await python.ask({ action, value, form }, { extras: true });
    if (reply.remember) stored((storage) => storage.setItem(RATES_KEY, reply.remember));
    if (reply.keep || reply.forget) await keepPriceFiles(reply);
    if (!fading && !action.endsWith(".step")) say("", Infinity);
    return reply;
  } catch (error) {
    say(error.message, Infinity);
    return failure(action);
  }
}

async function restorePriceFiles() {
  const list = stored((storage) => storage.getItem(FILES_KEY)) ?? "";
  if (list !== (restored?.list ?? "")) {
    const send = (files) => python.ask({ action: "price_files.restore", value: files.map(({ path }) => path).join("/") }, { files, extras: true });
    restored = { list, done: keptFiles().then(send) };
  }
  await restored?.done;
  return list;
}

async function keepPriceFiles({ keep: added = [], forget }) {
  const list = await keep(added, forget);
  if (list === undefined) say("This browser will not keep the price file, so load it again next time.");
  else restored = { list };
}

/** No figure may stay beside input that it is not for. */
function failure(action) {
  if (action.startsWith("self_test.")) {
    const regions = { "self-test-badge": "✗ Self-test could not finish", "self-test-result": "" };
    return { failed: true, regions, self_test: "fail" };
  }
  if (action.startsWith("logs.")) {
    byId("reading").hidden = true;
    clear(LOG_FIGURES);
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
  if ("ready" in root.dataset) main.ariaBusy = "true";
  let reply;
  do {
    redrawing.set(action, false);
    reply = await ask(action);
  } while (redrawing.get(action));
  redrawing.delete(action);
  if (!redrawing.size) main.ariaBusy = "false";
  show(reply);
  if (returning && action === "logs.show") takePlace(returning);
  if (reveals) byId("answer-top").firstElementChild?.scrollIntoView({ block: "nearest" });
  reveals = false;
  if (reply.failed || "ready" in root.dataset) return;
  root.dataset.ready = "";
  setTimeout(act, 50, "self_test.start");
}

function show(reply) {
  const focused = document.activeElement;
  const { top } = focused.getBoundingClientRect();
  for (const [id, html] of Object.entries(reply.regions ?? {})) replace(byId(id), html);
  for (const [id, shows] of Object.entries(reply.shows ?? {})) byId(id).hidden = !shows;
  if (reply.view) return openLine(reply.values);
  fill(reply.values ?? {});
  if (reply.values) describeScope();
  if (reply.values && redrawing.has("logs.show")) redrawing.set("logs.show", true);
  if (reply.opens) openDefinitions(reply.opens);
  clear(byId("log").hidden ? LOG_FIGURES : PASTE_FIGURES);
  if (reply.progress || reply.shows?.reading) byId("progress").value = reply.progress ?? 0;
  if (reply.regions?.["files-problem"]) byId("files-problem").scrollIntoView({ block: "nearest" });
  if (reply.self_test) root.dataset.selfTest = reply.self_test;
  if (reply.download) saveFile(reply.download);
  if (reply.fragment) history.replaceState(history.state, "", `#${reply.fragment}`);
  if (reply.say) say(reply.say);
  if (reply.copy || reply.fragment) copy(reply.copy ?? location.href);
  if (focused.matches("button, #rates input") && !focused.offsetParent) refocus(focused);
  // What is being typed in stays put, however the text above it changes.
  if (focused.matches("#log input") && focused.offsetParent) scrollBy(0, focused.getBoundingClientRect().top - top);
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
  const focused = document.activeElement;
  const changes = byId("log").hidden !== (view !== "log");
  byId("log").hidden = view !== "log";
  byId("paste-view").hidden = view === "log";
  for (const button of document.querySelectorAll("header [data-view]")) button.ariaCurrent = button.dataset.view === view ? "page" : null;
  clear(view === "log" ? PASTE_FIGURES : LOG_FIGURES);
  if (!changes) return;
  scrollTo(0, 0);
  const current = [...document.querySelectorAll("[aria-current]")].filter((button) => button.offsetParent);
  if (focused.matches("button") && !focused.offsetParent) current.at(-1).focus();
}

function open(view) {
  showView(view);
  act(view === "log" ? "logs.show" : "paste.explain");
}

/** A step that the Back button undoes. It lives in the history's state, and never in the address. */
function visit(view, values = {}, draws = true) {
  const here = () => ({ view: byId("log").hidden ? "paste" : "log", values: Object.fromEntries(STEERING.map((name) => [name, typed()[name]])) });
  const before = here();
  const place = { scroll: scrollY, label: document.activeElement.ariaLabel, isLine: !byId("back").hidden };
  byId("back").hidden = true;
  fill(values);
  (draws ? open : showView)(view);
  if (JSON.stringify(before) === JSON.stringify(here())) return;
  history.replaceState({ ...before, ...place }, "");
  history.pushState(here(), "");
}

function takePlace({ scroll = 0, label }) {
  returning = null;
  scrollTo(0, scroll);
  [...document.querySelectorAll("#log button")].find((b) => label && b.ariaLabel === label)?.focus({ preventScroll: true });
}

function listZones() {
  byId("zones").append(...["UTC", "local", ...Intl.supportedValuesOf("timeZone")].map((zone) => new Option(zone)));
}

function fillTerms() {
  stored((storage) => fill(JSON.parse(storage.getItem(TERMS_KEY)) ?? {}));
}

function openLine({ paste }) {
  visit("paste", {}, false);
  loadExample({ example: paste });
  history.replaceState({ ...history.state, isLine: true }, "");
  byId("back").hidden = false;
  byId("back").firstElementChild.focus({ preventScroll: true });
}

/** What narrows every figure stays in sight while its controls are folded away. */
function describeScope() {
  const { since, until, zone, log_zone, date, where } = typed();
  const parts = [since && `from ${since}`, until && `until ${until}`, zone !== "UTC" && zone, log_zone && `bare times in ${log_zone}`, date && `undated on ${date}`, where];
  byId("scope-set").textContent = parts.some(Boolean) ? `: ${parts.filter(Boolean).join(", ")}` : "";
}

/** A Python that stopped has taken the files with it. */
function closeLog() {
  byId("back").hidden = byId("reading").hidden = byId("workspace").hidden = true;
  byId("no-log").hidden = false;
  clear(`${LOG_FIGURES}, #log-files`);
}

/** A control that was drawn anew keeps the keyboard's place. */
function refocus({ id, value, ariaLabel, dataset }) {
  const shown = [...document.querySelectorAll(":is(#result, #log) :is(button, input)")].filter((b) => b.offsetParent);
  const alike = shown.filter((b) => b.dataset.set === dataset.set && b.dataset.action === dataset.action && b.dataset.go === dataset.go);
  const same = shown.find((b) => (id ? b.id === id : ariaLabel && b.ariaLabel === ariaLabel));
  const next = same ?? alike.find((b) => b.value === value) ?? shown.find((b) => b.ariaCurrent) ?? alike[0] ?? shown[0];
  next?.focus({ preventScroll: true });
  if (next?.matches("#rates input")) next.setSelectionRange(next.value.length, next.value.length);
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
  if (location.hash) history.replaceState(history.state, "", location.pathname + location.search);
  explain({ ...PER_PASTE, ...values });
}

function drop(files, value) {
  visit("log", {}, false);
  act("logs.drop", { files, value });
}

function copy(text) {
  const refused = () => say("The browser would not copy that. Allow the clipboard, and try again.");
  navigator.clipboard?.writeText(text).catch(refused) ?? refused();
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
  showView("paste");
  if (!link.has("usage")) return explain(PER_PASTE);
  const [paste, cache, reasoning, shown] = ["usage", "cache", "reasoning", "shown"].map((name) => link.get(name) ?? "");
  example = { paste, shown };
  explain({ ...PER_PASTE, paste, cache, reasoning, shown, provider: "" });
}

addEventListener("input", ({ target }) => {
  if (target.type === "file" || target.dataset.onChange) return;
  const { aliases, discounts } = typed();
  if (["aliases", "discounts"].includes(target.name)) stored((storage) => storage.setItem(TERMS_KEY, JSON.stringify({ aliases, discounts })));
  const action = target.closest("[data-on-input]")?.dataset.onInput;
  if (target.id === "more-examples") target.value && loadExample(target.selectedOptions[0].dataset);
  else if (target.id === "paste") leaveExample();
  else if (action === "paste.explain") explain();
  else if (action) describeScope(), act(action);
});

addEventListener("paste", beforePaste);
addEventListener("beforeinput", beforePaste);
addEventListener("keydown", (event) => {
  if (!(replaced && event.key === "z" && (event.ctrlKey || event.metaKey))) return;
  if (event.target.matches("input") || !byId("log").hidden) return;
  event.preventDefault();
  leaveExample(replaced);
});

addEventListener("change", ({ target }) => {
  if (target.files?.length) drop(chosenFiles(target), target.dataset.drop);
  else if (target.dataset.onChange) act(target.dataset.onChange);
});

addEventListener("click", ({ target }) => {
  const { dataset, value } = target.closest("button") ?? { dataset: {} };
  if (dataset.action === "logs.example") visit("log", {}, false);
  if (dataset.view) visit(dataset.view);
  else if (target.id === "go-back") history.back();
  else if (dataset.go) visit("log", JSON.parse(dataset.go));
  else if (target.id === "undo") leaveExample(replaced), byId("paste").focus();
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

addEventListener("popstate", ({ state }) => {
  // A filter of the example's is not for the user's own files.
  if (state?.values.shelf === typed().shelf) fill(state.values);
  returning = state?.view === "log" ? state : null;
  byId("back").hidden = !state?.isLine;
  open(state?.view ?? "paste");
});
addEventListener("storage", ({ key }) => {
  if (key === TERMS_KEY) fillTerms();
  if ([RATES_KEY, FILES_KEY, TERMS_KEY].includes(key)) open(byId("log").hidden ? "paste" : "log");
});
addEventListener("hashchange", () => location.hash && openLink());
// Listing the zones is slow, so it waits until they are wanted.
byId("scope").addEventListener("focusin", listZones, { once: true });
history.scrollRestoration = "manual";
fillTerms();
openLink();
