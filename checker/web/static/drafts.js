// Nothing that the teacher enters is lost. Each edit of a form is stored in the browser at once, as a draft, and stays
// there until the server has said that it is saved. A reply never touches a field.

const { root, who = "", csrf = "" } = document.body.dataset;
const PREFIX = `draft ${root} ${encodeURIComponent(who)} `;
const PAUSE_IN_TEXT = 600; // milliseconds after the last key
const PAUSE_IN_NUMBER = 10_000; // half a number is another number, so this waits for Enter or for the next field
const RETRY = 2000;
const PATIENCE = 15_000; // for a reply
const LEFT_BEHIND = 3000; // a draft that is overdue by so much is from a tab that was closed
const NO_REPLY = "The server does not answer. This is kept in the browser, and is sent as soon as it is back.";

sessionStorage.tab ??= crypto.getRandomValues(new Uint32Array(2)).join("-");
let sending = Promise.resolve();

function drafts() {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
  return keys.map((key) => JSON.parse(localStorage[key])).sort((a, b) => a.time - b.time);
}

const keyOf = (form) => `${PREFIX}${form.elements.visit.value} ${form.elements.form.value}`;
const isOwn = (draft) => draft.tab === sessionStorage.tab;
const isToSend = (draft) => draft.due !== null && !draft.refusal;
const forms = () => [...document.querySelectorAll("form[data-saves]")];

function store(draft) {
  localStorage[draft.key] = JSON.stringify(draft);
  showState();
}

// `wait` is in milliseconds. With null, the draft waits for the form's button.
function keep(form, wait) {
  form.dataset.step = Math.max(Date.now(), Number(form.dataset.step ?? 0) + 1);
  // A form that empties once it is sent may have several drafts on their way.
  const isOneOfMany = wait !== null && form.dataset.saves === "and-empties";
  const key = keyOf(form) + (isOneOfMany ? ` ${form.dataset.step}` : "");
  store({
    key,
    tab: sessionStorage.tab,
    isOneOfMany,
    name: form.elements.form.value,
    action: form.getAttribute("action"),
    fields: [...new FormData(form)],
    step: form.dataset.step,
    label: form.dataset.label,
    page: location.pathname,
    time: Date.now(),
    due: wait === null ? null : Date.now() + wait,
    hasFailed: JSON.parse(localStorage[key] ?? "{}").hasFailed,
  });
  if (isOneOfMany) {
    localStorage.removeItem(keyOf(form));
    form.reset();
  }
  if (wait !== null) setTimeout(send, wait + 1);
}

// Sends the drafts that are due, one at a time. With `all`, this tab's do not wait for their pause to end.
function send(all = false) {
  const isDue = (draft) => (isOwn(draft) ? all || draft.due <= Date.now() : draft.due + LEFT_BEHIND <= Date.now());
  sending = sending.then(async () => {
    for (const { key } of drafts()) {
      const draft = JSON.parse(localStorage[key] ?? "null");
      if (draft && isToSend(draft) && isDue(draft) && !(await post(draft))) break;
    }
  });
  sending = sending.catch(console.error);
  return sending;
}

// Resolves to whether all that this tab had to send is saved.
export async function saveAll() {
  await send(true);
  return !drafts().some((draft) => isOwn(draft) && draft.due !== null);
}

const bodyOf = (draft) => new URLSearchParams([...draft.fields, ["step", draft.step], ["csrf_token", csrf]]);

// Resolves to whether the server has answered.
async function post(draft) {
  let status = 0;
  let text = "";
  try {
    const response = await fetch(draft.action, {
      method: "POST",
      body: bodyOf(draft),
      signal: AbortSignal.timeout(PATIENCE),
    });
    text = await response.text();
    status = response.status;
  } catch {
    // The status stays 0.
  }
  const now = JSON.parse(localStorage[draft.key] ?? "null");
  const isLatest = now?.step === draft.step;
  if (status === 200) {
    if (isLatest) localStorage.removeItem(draft.key);
    else if (now) store({ ...now, hasFailed: false });
    showSaved(draft, text);
  } else if ([400, 404, 409, 413, 422].includes(status)) {
    if (isLatest) store({ ...now, refusal: text, isDoubt: status === 409 });
  } else if (now) {
    store({ ...now, hasFailed: true, failure: [401, 403, 429].includes(status) ? text : NO_REPLY });
  }
  showState();
  return status !== 0;
}

function showSaved(draft, reply) {
  const form = forms().find((each) => each.elements.form.value === draft.name);
  if (form && !draft.key.startsWith(keyOf(form))) {
    document.dispatchEvent(new Event("outdated")); // this page was made before another tab's draft was saved
  } else if (isOwn(draft)) {
    const selectOOB = form ? "[data-follows]" : "#steps";
    htmx.swap({ text: reply, swap: "none", selectOOB, sourceElement: document.body });
  }
}

// `values` has a list for a name that several boxes share.
function fill(form, values) {
  for (const field of form.elements) {
    if (!(field.name in values)) continue;
    if (field.type === "checkbox") field.checked = values[field.name].includes(field.value);
    else field.value = values[field.name];
  }
}

// Puts back into each form of a new page what it had, unless another tab is about to send that.
export function restoreDrafts() {
  for (const form of forms()) {
    const isFor = (draft) => draft.name === form.elements.form.value && !draft.isOneOfMany;
    const draft = drafts().findLast((each) => isFor(each) && (isOwn(each) || !isToSend(each)));
    if (!draft) continue;
    const fields = new URLSearchParams(draft.fields);
    if (!isOwn(draft)) fields.delete("visit"); // that tab may still be open, and is then another editor
    const values = {};
    for (const { name, type } of form.elements) {
      if (type === "checkbox") values[name] = fields.getAll(name);
      else if (fields.has(name)) values[name] = fields.get(name);
    }
    fill(form, values);
    localStorage.removeItem(draft.key);
    store({ ...draft, key: keyOf(form), tab: sessionStorage.tab, fields: [...new FormData(form)] });
  }
  showState();
}

function showState() {
  const all = drafts();
  const problems = all.filter((draft) => draft.refusal || draft.hasFailed);
  const isSaving = all.some((draft) => isOwn(draft) && isToSend(draft) && !draft.hasFailed);
  document.querySelector("#saving").textContent = isSaving ? "Saving…" : "";
  for (const form of forms()) {
    form.classList.toggle(
      "unsent",
      all.some((draft) => draft.key === keyOf(form) && draft.due === null),
    );
  }
  const list = document.querySelector("#problems");
  const state = JSON.stringify(problems.map((draft) => [draft.key, draft.refusal, draft.failure]));
  if (list.dataset.state === state) return;
  list.dataset.state = state;
  list.replaceChildren(...problems.map(rowFor));
  htmx.process(list);
}

function rowFor(draft) {
  const row = document.querySelector("#problem").content.cloneNode(true);
  Object.assign(row.querySelector("a"), { href: draft.page, textContent: draft.label });
  row.querySelector(".why").textContent = draft.refusal ?? draft.failure ?? NO_REPLY;
  // The page may be gone for good, so this is then the only place with the text.
  const fields = new URLSearchParams(draft.fields);
  if (draft.refusal) row.querySelector("q").textContent = fields.get("comment") ?? fields.get("say") ?? "";
  row.querySelector(".again").textContent = draft.isDoubt ? "Save anyway" : "Try again";
  row.querySelector(".again").addEventListener("click", () => {
    const now = JSON.parse(localStorage[draft.key]);
    if (now.isDoubt) now.fields.push(["anyway", ""]);
    store({ ...now, tab: sessionStorage.tab, refusal: undefined, due: Date.now() });
    send();
  });
  row.querySelector(".discard").addEventListener("click", () => {
    localStorage.removeItem(draft.key);
    showState();
    document.dispatchEvent(new Event("outdated"));
  });
  return row;
}

// One level excludes the others, "None of these" excludes all, and any box takes the place of typed points.
function clearWhatItExcludes(box) {
  const excludes = (other) =>
    [box, other].every((each) => "level" in each.dataset) || [box.value, other.value].includes("none");
  for (const other of box.form.querySelectorAll("[name=items]")) {
    if (other !== box && box.checked && excludes(other)) other.checked = false;
  }
  box.form.elements.points.value = "";
}

document.addEventListener("input", ({ target }) => {
  if (!target.form?.matches("[data-saves]")) return;
  if (target.name === "items") clearWhatItExcludes(target);
  const pause = { checkbox: 0, textarea: PAUSE_IN_TEXT }[target.type] ?? PAUSE_IN_NUMBER;
  keep(target.form, target.form.dataset.saves === "itself" ? pause : null);
});

document.addEventListener("submit", (event) => {
  if (!event.target.matches("[data-saves]")) return;
  event.preventDefault();
  if (event.target.elements.say?.value !== "") keep(event.target, 0); // a double click finds the form emptied
  document.querySelector("main").focus({ preventScroll: true });
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-fills]");
  if (!button) return;
  fill(button.form, JSON.parse(button.dataset.fills));
  button.form.dispatchEvent(new Event("input", { bubbles: true }));
  button.form.requestSubmit();
});

document.addEventListener("focusout", ({ target }) => target.form?.matches("[data-saves]") && send(true));

// A tab that is closed sends what it has. The draft stays too, in case that does not arrive.
addEventListener("pagehide", () => {
  for (const draft of drafts().filter((each) => isOwn(each) && isToSend(each))) {
    navigator.sendBeacon(draft.action, bodyOf(draft));
  }
});
addEventListener("beforeunload", (event) => {
  if (drafts().some((draft) => isOwn(draft) && draft.hasFailed)) event.preventDefault();
});
addEventListener("storage", showState);
setInterval(send, RETRY);
