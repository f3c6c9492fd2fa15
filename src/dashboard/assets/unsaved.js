// Keeps what was typed into a form until it is saved, even if the person goes back, reloads, signs in again or submits
// another form on the page. The text is stored per browser tab. The form's guard fields (see GUARD_FIELDS in
// form-input.ts) are stored with it, so that a stale edit is still refused. So is the form's nonce, so that sending the
// form again after a lost response does not create a duplicate.

const STORAGE_PREFIX = "unsaved:";
const restoredKeys = new Set();

const storageKeyOf = (form) => form?.dataset.key && STORAGE_PREFIX + form.dataset.key;
const isTyped = (field) => field.matches("textarea, select, input:not([type=hidden], [type=file], [type=password])");
const propertyOf = (field) => (field.type === "checkbox" || field.type === "radio" ? "checked" : "value");
// Checkboxes and radio buttons can share a name.
const idOf = (field) => (propertyOf(field) === "checked" ? `${field.name}=${field.value}` : field.name);
const valuesOf = (fields) => Object.fromEntries(fields.map((field) => [idOf(field), field[propertyOf(field)]]));

function isChanged(field) {
  if (field.type === "select-one") return field.selectedIndex !== defaultIndexOf(field);
  return propertyOf(field) === "checked" ? field.checked !== field.defaultChecked : field.value !== field.defaultValue;
}

function defaultIndexOf(select) {
  return Math.max(
    0,
    [...select.options].findIndex((option) => option.defaultSelected),
  );
}

function remember(form) {
  const key = storageKeyOf(form);
  if (!key) return;
  // A rejected form is rendered with the submitted values as its defaults, so all of its fields count as unsaved.
  const changed = [...form.elements].filter(
    (field) => isTyped(field) && ("rejected" in form.dataset || isChanged(field)),
  );
  if (changed.length === 0) return sessionStorage.removeItem(key);
  const guards = valuesOf([...form.querySelectorAll("[data-guard]")]);
  sessionStorage.setItem(key, JSON.stringify({ typed: valuesOf(changed), guards }));
}

function restoreForm(form) {
  const key = storageKeyOf(form);
  const stored = key && !("rejected" in form.dataset) && JSON.parse(sessionStorage.getItem(key));
  if (!stored) return;
  for (const field of form.elements) {
    const value = stored.typed[idOf(field)];
    if (value === undefined || !isTyped(field) || field[propertyOf(field)] === value) continue;
    field[propertyOf(field)] = value;
    for (const section of document.querySelectorAll("details")) section.open ||= section.contains(field);
    restoredKeys.add(key);
  }
  if (![...form.elements].some((field) => isTyped(field) && isChanged(field))) return sessionStorage.removeItem(key);
  for (const guard of form.querySelectorAll("[data-guard]")) guard.value = stored.guards[guard.name] ?? guard.value;
  form.querySelector(".restored").hidden = !restoredKeys.has(key);
}

function restoreUnsaved() {
  for (const form of document.forms) restoreForm(form);
}

addEventListener("pageupdate", restoreUnsaved);
addEventListener("input", ({ target }) => remember(target.form));
addEventListener("click", ({ target }) => {
  if (!target.matches("[data-discard]")) return;
  sessionStorage.removeItem(storageKeyOf(target.form));
  location.replace(location.pathname + location.search);
});
addEventListener("submit", ({ target }) => {
  if (target.getAttribute("action") === "/sign-out") sessionStorage.clear();
});

// This runs in a microtask, so that the rest of the script still runs if the browser blocks storage.
queueMicrotask(() => {
  const main = document.querySelector("main");
  if (main.dataset.savedForm) sessionStorage.removeItem(STORAGE_PREFIX + main.dataset.savedForm);
  restoreUnsaved();
});
