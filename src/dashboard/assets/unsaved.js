// Keeps what was typed into a form until it is saved, even if the person goes back, reloads, signs in again or submits
// another form on the page. The text is stored per browser tab.
//
// Two kinds of hidden field, marked `data-keep-with-text`, are stored with the text:
// - the optimistic concurrency fields (CONCURRENCY_FIELDS in form-input.ts), so that a stale edit is still rejected;
// - the form's nonce, so that sending the form again after a lost response does not create a duplicate.
//
// Text whose form or field is no longer on the page is called orphaned. It is shown in a card at the top of that page,
// to be copied or dismissed.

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

const readStored = (key) => JSON.parse(sessionStorage.getItem(key));
const writeStored = (key, entry) => sessionStorage.setItem(key, JSON.stringify(entry));
/** Identifies a page by its path and by `?layer=`, which selects whose rules it shows. forms.tsx does the same. */
const pageIdOf = ({ pathname, search }) => `${pathname}?${new URLSearchParams(search).get("layer") ?? ""}`;

/** The storage keys of the forms on a page that have unsaved text. `pageUrl` is `location` or an `<a>` element. */
function keysWithUnsavedText(pageUrl) {
  return Object.keys(sessionStorage).filter((key) => {
    const stored = key.startsWith(STORAGE_PREFIX) && readStored(key);
    return stored.page === pageIdOf(pageUrl) && stored.texts.length > 0;
  });
}

/** The name, label and value of each filled-in text field. Only these fields are worth showing if they are orphaned. */
function textEntriesOf(fields) {
  return fields
    .filter(({ type, value }) => (type === "textarea" || type === "text") && value.trim() !== "")
    .map(({ name, labels, value }) => ({ name, label: labels[0]?.firstChild.textContent, value }));
}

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
  // If the server rejected the form, the submitted values are now its defaults, so all of its fields count as unsaved.
  const unsavedFields = [...form.elements].filter(
    (field) => isEditable(field) && ("rejected" in form.dataset || isChanged(field)),
  );
  if (unsavedFields.length === 0) return sessionStorage.removeItem(key);
  const hiddenValues = valuesOf([...form.querySelectorAll("[data-keep-with-text]")]);
  writeStored(key, {
    editedValues: valuesOf(unsavedFields),
    hiddenValues,
    page: pageIdOf(location),
    texts: textEntriesOf(unsavedFields),
  });
}

/**
 * If a field no longer exists, moves its text to a separate storage key. Otherwise the text would be deleted with the
 * form's key when the form is saved.
 */
function detachOrphanedTexts(form, key, stored) {
  const { kept = [], orphaned = [] } = Object.groupBy(stored.texts ?? [], ({ name }) =>
    form.elements.namedItem(name) ? "kept" : "orphaned",
  );
  for (const text of orphaned) writeStored(`${key}:${text.name}`, { page: stored.page, texts: [text] });
  if (orphaned.length > 0) writeStored(key, { ...stored, texts: kept });
}

function restoreForm(form) {
  const key = storageKeyOf(form);
  const stored = key && !("rejected" in form.dataset) && readStored(key);
  if (!stored) return;
  detachOrphanedTexts(form, key, stored);
  for (const field of form.elements) {
    const value = stored.editedValues[fieldKeyOf(field)];
    if (value === undefined || !isEditable(field) || field[valuePropertyOf(field)] === value) continue;
    field[valuePropertyOf(field)] = value;
    for (const section of document.querySelectorAll("details")) section.open ||= section.contains(field);
    restoredKeys.add(key);
  }
  if (![...form.elements].some((field) => isEditable(field) && isChanged(field))) return sessionStorage.removeItem(key);
  for (const field of form.querySelectorAll("[data-keep-with-text]"))
    field.value = stored.hiddenValues[field.name] ?? field.value;
  form.querySelector(".restored").hidden = !restoredKeys.has(key);
}

function orphanedTextCard(key) {
  const card = document.getElementById("orphaned-text").content.firstElementChild.cloneNode(true);
  card.dataset.storageKey = key;
  const blankItem = card.querySelector("li");
  const items = readStored(key).texts.map(({ label, value }) => {
    const item = blankItem.cloneNode(true);
    item.querySelector(".name").textContent = label;
    item.querySelector(".text").textContent = value;
    item.querySelector("[data-copy]").dataset.copy = JSON.stringify(value);
    return item;
  });
  blankItem.replaceWith(...items);
  return card;
}

/**
 * Shows a card for each orphaned text. The cards are placed outside #page and are never rebuilt, so that a refresh
 * does not deselect the text that a person is copying from a card.
 */
function showOrphanedTexts() {
  // The sign-in page is served at the requested page's URL, without that page's forms, so every text would look
  // orphaned there. It is the only page without this template.
  if (!document.getElementById("orphaned-text")) return;
  // Besides forms, this selector matches `RejectedInputCard` (forms.tsx), in which the server already shows what was
  // typed into a rejected form. That text does not need a second card.
  const keysOnPage = [...document.querySelectorAll("[data-key]")].map(storageKeyOf);
  const orphanedKeys = new Set(keysWithUnsavedText(location).filter((key) => !keysOnPage.includes(key)));
  for (const card of document.querySelectorAll(".orphaned")) {
    const isStillOrphaned = orphanedKeys.delete(card.dataset.storageKey);
    if (!isStillOrphaned) card.remove();
  }
  for (const key of orphanedKeys) document.getElementById("page").before(orphanedTextCard(key));
}

function restoreUnsaved() {
  for (const form of document.forms) restoreForm(form);
  showOrphanedTexts();
}

// script.js dispatches `pageupdate` after it refreshes the page in place.
addEventListener("pageupdate", restoreUnsaved);
addEventListener("input", ({ target }) => storeUnsaved(target.form));
// The button that discards a form's restored changes.
addEventListener("click", ({ target }) => {
  if (!target.matches("[data-discard]")) return;
  sessionStorage.removeItem(storageKeyOf(target.form));
  location.replace(location.pathname + location.search);
});
// The button that dismisses a card of orphaned text.
addEventListener("click", ({ target }) => {
  if (!target.matches("[data-dismiss]")) return;
  sessionStorage.removeItem(target.closest(".orphaned").dataset.storageKey);
  showOrphanedTexts();
  document.querySelector("main").focus();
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
