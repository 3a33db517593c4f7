{{ embedded("tables.js") }}

// Every action waits for the one before it, so that keys can be typed faster than the server answers.
const tab = (sessionStorage.tab ??= crypto.randomUUID());
const notice = document.querySelector("#notice");
const PAUSE_BEFORE_SAVING = 600; // milliseconds
let queue = Promise.resolve();
let failures = 0;
let pause;

function later(action) {
  const failuresBefore = failures;
  queue = queue
    .then(() => failures === failuresBefore && action()) // after a failure, the keys that were typed ahead are dropped
    .catch(() => fail("The server does not answer, so your last change was not saved. Run check mark again."));
}

function fail(text) {
  failures += 1;
  notice.textContent = text;
  notice.hidden = false;
}

// Whatever the teacher is typing in stays as it is.
async function show(response, keepsFields) {
  const main = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("main");
  const isElsewhere = response.url !== location.href;
  if (keepsFields && !isElsewhere) {
    const forms = main.querySelectorAll("[data-saves-itself]");
    for (const form of document.querySelectorAll("[data-state]")) {
      if (form.action === forms[0].action) form.dataset.state = forms[0].dataset.state;
    }
    for (const part of main.querySelectorAll("[data-follows]")) document.getElementById(part.id).replaceWith(part);
    return;
  }
  const wasOpen = [...document.querySelectorAll("aside details")].some((details) => details.open);
  document.querySelector("main").replaceWith(main);
  if (isElsewhere) {
    history.pushState(null, "", response.url);
    scrollTo(0, 0);
  } else if (wasOpen) {
    main.querySelector("aside details").open = true;
  }
}

async function visit(address) {
  const response = await fetch(address);
  if (!response.ok) return fail(await response.text());
  notice.hidden = true;
  await show(response);
}

// The form's state is read only now, since an earlier action may have changed it.
async function send(form, fields, keepsFields) {
  const current = [...document.forms].find((other) => other.action === form.action) ?? form;
  const body = new URLSearchParams([...fields, ["state", current.dataset.state ?? ""], ["tab", tab], ["place", location.pathname]]);
  const response = await fetch(form.action, { method: "POST", body });
  if (response.status === 200) {
    notice.hidden = true;
    return show(response, keepsFields);
  }
  const text = await response.text();
  if (response.status === 409) await visit(location.href);
  fail(text);
}

function saveField(field) {
  clearTimeout(pause);
  if (field.value === field.defaultValue) return;
  const { form, name, value } = field;
  field.defaultValue = value;
  later(() => send(form, [[name, value]], true));
}

function press(control) {
  if (!control) return;
  if (control.matches("a")) return visit(control.href);
  if (control.matches("button")) return send(control.form, new FormData(control.form, control));
}

const isField = (element) => element.matches("input, textarea");
const savesItself = (element) => isField(element) && element.form?.matches("[data-saves-itself]");

document.addEventListener("keydown", (event) => {
  if (isField(event.target)) {
    const isDone = event.key === "Escape" || (event.key === "Enter" && savesItself(event.target) && !event.shiftKey);
    if (isDone && !event.isComposing) {
      event.preventDefault();
      event.target.blur();
    }
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const find = () => [...document.querySelectorAll("[data-key]")].find((control) => control.dataset.key === event.key);
  if (!find() && !/^\d$/.test(event.key)) return;
  event.preventDefault();
  later(() => (find() && isField(find()) ? find().focus() : press(find())));
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("main a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  later(() => visit(link.href));
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const fields = new FormData(event.target, event.submitter);
  later(() => send(event.target, fields));
});

document.addEventListener("input", ({ target }) => {
  clearTimeout(pause);
  if (savesItself(target) && target.matches("textarea")) pause = setTimeout(saveField, PAUSE_BEFORE_SAVING, target);
});
document.addEventListener("focusout", ({ target }) => savesItself(target) && saveField(target));
addEventListener("popstate", () => location.reload());
