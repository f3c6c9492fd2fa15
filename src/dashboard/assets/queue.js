// Keyboard shortcuts for the review queue.

function decideFromKeyboard(boxes, current, button, verb) {
  const selected = boxes.filter((box) => box.checked);
  const targets = selected.length > 0 ? selected : boxes.filter((box) => box === current);
  if (targets.length === 0) return;
  for (const box of targets) box.checked = true;
  // A key is easily pressed by mistake, so ask for confirmation, unless the button has its own confirmation.
  const question = `${verb} ${targets.length === 1 ? "this change" : `these ${targets.length} changes`}?`;
  if (button.dataset.confirm || confirm(question)) button.click();
}

/** Focuses a proposal's checkbox and scrolls the proposal to the top, so that its evidence is on the screen. */
function focusProposal(box) {
  box?.focus({ preventScroll: true });
  box?.closest("li").scrollIntoView({ block: "start" });
}

addEventListener("keydown", (event) => {
  const boxes = [...document.querySelectorAll(".queue [type=checkbox]")];
  const isTyping = event.target.matches("textarea, select, input:not([type=checkbox])");
  if (boxes.length === 0 || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const current = event.target.closest(".queue > li")?.querySelector("[type=checkbox]");
  const index = boxes.indexOf(current);
  const [approve, reject] = boxes[0].form.querySelectorAll("[type=submit]");
  const shortcuts = {
    j: () => focusProposal(boxes[index + 1]),
    k: () => focusProposal(boxes[Math.max(index - 1, 0)]),
    x: () => current?.click(),
    a: () => decideFromKeyboard(boxes, current, approve, "Approve"),
    r: () => decideFromKeyboard(boxes, current, reject, "Reject"),
  };
  if (!Object.hasOwn(shortcuts, event.key)) return;
  event.preventDefault();
  shortcuts[event.key]();
});

for (const hint of document.querySelectorAll("[data-needs-script]")) hint.hidden = false;
