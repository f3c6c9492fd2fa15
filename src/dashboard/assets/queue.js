// Adds keyboard shortcuts to the review queue, which is the list of pending proposals. It also stops a proposal from
// being approved or rejected in the queue while the proposal's own page has unsaved text, such as a reworded rule.

/** Clicks `button` for the selected proposals, or for the focused proposal if none is selected. */
function approveOrRejectFromKeyboard(checkboxes, focusedCheckbox, button, verb) {
  const selected = checkboxes.filter((checkbox) => checkbox.checked);
  const targets = selected.length > 0 ? selected : checkboxes.filter((checkbox) => checkbox === focusedCheckbox);
  if (targets.length === 0) return;
  for (const checkbox of targets) checkbox.checked = true;
  // A key is easily pressed by mistake, so ask for confirmation, unless the button has its own confirmation.
  const question = `${verb} ${targets.length === 1 ? "this change" : `these ${targets.length} changes`}?`;
  if (button.dataset.confirm || confirm(question)) button.click();
}

/** Focuses a proposal's checkbox and scrolls the proposal to the top, so that its evidence is on the screen. */
function focusProposal(checkbox) {
  checkbox?.focus({ preventScroll: true });
  checkbox?.closest("li").scrollIntoView({ block: "start" });
}

addEventListener("keydown", (event) => {
  const checkboxes = [...document.querySelectorAll(".queue [type=checkbox]")];
  const isTyping = event.target.matches("textarea, select, input:not([type=checkbox])");
  if (checkboxes.length === 0 || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const focusedCheckbox = event.target.closest(".queue > li")?.querySelector("[type=checkbox]");
  const index = checkboxes.indexOf(focusedCheckbox);
  const [approveButton, rejectButton] = checkboxes[0].form.querySelectorAll("[type=submit]");
  const shortcuts = {
    j: () => focusProposal(checkboxes[index + 1]),
    k: () => focusProposal(checkboxes[Math.max(index - 1, 0)]),
    x: () => focusedCheckbox?.click(),
    a: () => approveOrRejectFromKeyboard(checkboxes, focusedCheckbox, approveButton, "Approve"),
    r: () => approveOrRejectFromKeyboard(checkboxes, focusedCheckbox, rejectButton, "Reject"),
  };
  if (!Object.hasOwn(shortcuts, event.key)) return;
  event.preventDefault();
  shortcuts[event.key]();
});

/**
 * Shows a warning on each proposal whose own page has unsaved text, and returns the warnings that are now visible.
 * `keysWithUnsavedText` is defined in unsaved.js.
 */
function showUnsavedTextWarnings() {
  const warnings = [...document.querySelectorAll("[data-unsaved-note]")];
  for (const warning of warnings) warning.hidden = keysWithUnsavedText(warning.querySelector("a")).length === 0;
  return warnings.filter(({ hidden }) => !hidden);
}

addEventListener("pageshow", showUnsavedTextWarnings);
// script.js dispatches `pageupdate` after it refreshes the page in place.
addEventListener("pageupdate", showUnsavedTextWarnings);
// The queue's form sends only proposal ids, so an approval from the queue would ignore the person's unsaved rewording.
addEventListener("submit", (event) => {
  if (!event.target.querySelector(".queue")) return;
  const blockingWarnings = showUnsavedTextWarnings().filter((warning) =>
    warning.closest("li").querySelector(":checked"),
  );
  if (blockingWarnings.length === 0) return;
  event.preventDefault();
  // This keeps script.js from asking for confirmation and marking the form as busy.
  event.stopImmediatePropagation();
  // Reveal the sentence that says that nothing was approved or rejected.
  for (const warning of blockingWarnings) warning.querySelector("strong").hidden = false;
  blockingWarnings[0].querySelector("a").focus({ preventScroll: true });
  blockingWarnings[0].closest("li").scrollIntoView({ block: "start" });
});

for (const hint of document.querySelectorAll("[data-needs-script]")) hint.hidden = false;
