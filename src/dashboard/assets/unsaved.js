// Keeps what was typed into a form until it is saved, even if the person goes back, reloads, signs in again or submits
// another form on the page. The text is stored per browser tab. Two kinds of hidden field are stored with the text:
// the form's CONCURRENCY_FIELDS (see form-input.ts), so that a stale edit is still rejected, and the form's nonce, so
// that sending the form again after a lost response does not create a duplicate.

const STORAGE_PREFIX = "unsaved:";
/** The storage keys of the forms whose text has been restored since the page loaded. */
const restoredKeys = new Set();

const storageKeyOf = (form) => form?.dataset.key && STORAGE_PREFIX + form.dataset.key;
const isEditable = (field) => field.matches("textarea, select, input:not([type=hidden], [type=file], [type=password])");
const valuePropertyOf = (field) => (field.type === "checkbox" || field.type === "radio" ? "checked" : "value");
// Checkboxes and radio buttons can share a name, so their keys include their values.
const fieldKeyOf = (field) => (valuePropertyOf(field) === "checked" ? `${field.name}=${field.value}` : field.name);
const valuesOf = (fields) =>
  Object.fromEntries(fields.map((field) => [fieldKeyOf(field), field[valuePropertyOf(field)]]));

function isChanged(field) {
  if (field.type === "select-one") return field.selectedIndex !== defaultIndexOf(field);
  return valuePropertyOf(field) === "checked"
    ? field.checked !== field.defaultChecked
    : field.value !== field.defaultValue;
}

function defaultIndexOf(select) {
  return Math.max(
    0,
    [...select.options].findIndex((option) => option.defaultSelected),
  );
}

function storeUnsaved(form) {
  const key = storageKeyOf(form);
  if (!key) return;
  // A rejected form is rendered with the submitted values as its defaults, so all of its fields count as unsaved.
  const unsavedFields = [...form.elements].filter(
    (field) => isEditable(field) && ("rejected" in form.dataset || isChanged(field)),
  );
  if (unsavedFields.length === 0) return sessionStorage.removeItem(key);
  const hiddenValues = valuesOf([...form.querySelectorAll("[data-keep-with-text]")]);
  // `guards` holds the hidden fields: the concurrency fields and the nonce.
  sessionStorage.setItem(key, JSON.stringify({ typed: valuesOf(unsavedFields), guards: hiddenValues }));
}

function restoreForm(form) {
  const key = storageKeyOf(form);
  const stored = key && !("rejected" in form.dataset) && JSON.parse(sessionStorage.getItem(key));
  if (!stored) return;
  for (const field of form.elements) {
    const value = stored.typed[fieldKeyOf(field)];
    if (value === undefined || !isEditable(field) || field[valuePropertyOf(field)] === value) continue;
    field[valuePropertyOf(field)] = value;
    for (const section of document.querySelectorAll("details")) section.open ||= section.contains(field);
    restoredKeys.add(key);
  }
  if (![...form.elements].some((field) => isEditable(field) && isChanged(field))) return sessionStorage.removeItem(key);
  for (const field of form.querySelectorAll("[data-keep-with-text]"))
    field.value = stored.guards[field.name] ?? field.value;
  form.querySelector(".restored").hidden = !restoredKeys.has(key);
}

function restoreUnsaved() {
  for (const form of document.forms) restoreForm(form);
}

addEventListener("pageupdate", restoreUnsaved);
addEventListener("input", ({ target }) => storeUnsaved(target.form));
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
  if (main.dataset.savedFormKey) sessionStorage.removeItem(STORAGE_PREFIX + main.dataset.savedFormKey);
  restoreUnsaved();
});
