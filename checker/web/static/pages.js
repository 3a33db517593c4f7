// Going from page to page, which htmx does. All that was entered is saved first, and a page that is being typed in is
// never replaced: typing calls off the move.

import { restoreDrafts, saveAll } from "./drafts.js";

const NO_REPLY = "The server does not answer. Once it runs again, you can go on here.";
const LAG_POLL = 500; // milliseconds
const SHOW_AGAIN = 2000;
let coming = null; // the request for the next page
let shownAddress = location.href;

export const isLoading = () => coming !== null;
export const isTextField = (element) => element.matches("textarea, select, input:not([type=checkbox], [type=file])");

export function notify(text) {
  document.querySelector("#notice").textContent = text;
}

function waitFor(request) {
  coming = request;
  document.body.ariaBusy = request ? "true" : null;
}

function stay() {
  if (!coming) return;
  waitFor(null);
  if (location.href !== shownAddress) history.pushState({ htmx: true }, "", shownAddress); // Back was called off
}

function onShown() {
  shownAddress = location.href;
  restoreDrafts();
  for (const formula of document.querySelectorAll(".formula")) {
    const displayMode = formula.dataset.display === "block";
    katex.render(formula.dataset.tex, formula, { displayMode, throwOnError: false, strict: false, maxSize: 20 });
  }
  dispatchEvent(new Event("pageshown"));
  const unfinished = document.querySelector("[data-shows-again]");
  if (unfinished) showAgainSoon(unfinished);
  followWhenAddedUp(document.querySelector("[data-lagging]"));
}

// After a change for many students, a page about the class comes at once, and again when they are all scored.
async function followWhenAddedUp(notice) {
  while (notice?.isConnected) {
    await new Promise((resolve) => setTimeout(resolve, LAG_POLL));
    const left = await (await fetch(notice.dataset.lagging)).text();
    if (left === "0" && notice.isConnected) showAgain();
  }
}

// For a page about work that goes on in the background.
function showAgainSoon(sign) {
  const timer = setInterval(() => (sign.isConnected ? showAgain() : clearInterval(timer)), SHOW_AGAIN);
}

function showAgain() {
  if (coming || isTextField(document.activeElement)) return;
  htmx.ajax("GET", location.href, { target: "#page", select: "#page", swap: "outerHTML" });
}

// Undo and Redo are about the change that the page names once all is saved.
async function reverse(action, isSaved, request, options) {
  if (!isSaved) return new Response("First mend or discard what is not saved.", { status: 409 });
  const address = document.getElementById(action).action;
  const reply = await fetch(address, options);
  if (coming !== request && reply.ok) {
    // The teacher has begun to type, and so would never see what was done.
    const opposite = address.replace(/\/(undo|redo)(\/\d+)$/, action === "undo" ? "/redo$2" : "/undo$2");
    await fetch(opposite, { ...options, redirect: "manual" });
  }
  return reply;
}

const isPage = (request) => request?.target?.id === "page";

document.addEventListener("htmx:config:request", ({ detail: { ctx: request } }) => {
  if (!isPage(request)) return;
  waitFor(request);
  request.fetch = async (address, options) => {
    const isSaved = await saveAll();
    if (coming !== request) throw new Error("The move was called off.");
    const form = request.sourceElement;
    return form.matches("#undo, #redo") ? reverse(form.id, isSaved, request, options) : fetch(address, options);
  };
});

document.addEventListener("htmx:after:request", (event) => {
  const request = event.detail.ctx;
  if (!isPage(request)) return;
  if (coming !== request || request.response.status >= 400) event.preventDefault();
  if (coming === request) notify(request.response.status >= 400 ? request.text : "");
});

document.addEventListener("htmx:before:history:update", (event) => {
  if (new URL(event.detail.history.path, location).href === location.href) event.preventDefault();
});

document.addEventListener("htmx:finally:request", ({ detail: { ctx: request } }) => {
  if (coming !== request) return;
  if (request.status !== "swapped") {
    if (!request.response) notify(NO_REPLY);
    return stay();
  }
  waitFor(null);
  onShown();
  if (!isTextField(document.activeElement)) document.querySelector("main").focus({ preventScroll: true });
});

document.addEventListener("focusin", ({ target }) => isTextField(target) && stay());
document.addEventListener("input", () => {
  stay();
  notify("");
  document.querySelector("[data-shows-again]")?.remove(); // or the page would take a half-filled form with it
});

document.addEventListener("outdated", showAgain);

document.addEventListener("click", async ({ target }) => {
  if (!target.dataset.copies) return;
  await navigator.clipboard.writeText(target.dataset.copies);
  target.textContent = "Copied";
});

onShown();
