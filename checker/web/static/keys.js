// The keys. Each acts at once, on what is on the screen, and none is saved up for a page that has yet to come.

import { isLoading, isTextField, notify } from "./pages.js";

document.addEventListener("keydown", (event) => {
  if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (isTextField(event.target)) return leaveIfDone(event);
  if (event.key.startsWith("Arrow") && (event.shiftKey || scrollsSideways(event.target))) return;
  const key = (!event.shiftKey && event.code.match(/^Digit(\d)$/)?.[1]) || event.key; // AZERTY has letters there
  const control = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);
  if (!control) return takeAsComment(event);
  event.preventDefault();
  if (event.repeat) return;
  if (isTextField(control)) return enter(control);
  if (isLoading()) return notify(`The next page had not come yet, so the key ${key} did nothing.`);
  if (control.form?.id === "mark") document.querySelector("#answer").scrollIntoView({ block: "nearest" });
  control.click();
});

// Enter in a comment begins a new line. If it ended the comment, the next line would run as keys.
function leaveIfDone(event) {
  const endsLine = event.key === "Enter" && event.target.matches("[data-saves=itself] input");
  if (event.key !== "Escape" && !endsLine) return;
  event.preventDefault();
  document.querySelector("main").focus({ preventScroll: true });
}

// A letter that is no key begins a comment, so that the rest of the words do not run as keys.
function takeAsComment(event) {
  const comment = document.querySelector("#comment");
  if (comment && /^([\p{L}\p{P}]|Dead|Process)$/u.test(event.key)) enter(comment);
}

function enter(field) {
  field.focus();
  if (field.matches("textarea")) field.setSelectionRange(field.value.length, field.value.length);
  else field.select();
}

const scrollsSideways = (element) => element.scrollWidth > element.clientWidth && !element.matches("body, main");
