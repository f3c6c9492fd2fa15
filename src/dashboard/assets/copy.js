// Handles clicks on the Copy buttons. The text to copy is stored as JSON in an attribute, because the HTML parser would
// change the line endings of plain text.

const COPIED_LABEL_MS = 1500;

/** The Clipboard API exists only on https and localhost. The older `execCommand` also works over plain http. */
function copyWithExecCommand(button, text) {
  const fillClipboard = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  // Safari fires the copy event only if something is selected.
  getSelection().selectAllChildren(button);
  document.addEventListener("copy", fillClipboard);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", fillClipboard);
  getSelection().removeAllRanges();
  return isCopied;
}

async function copyToClipboard(button, text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return copyWithExecCommand(button, text);
  }
}

addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  if (!(await copyToClipboard(target, JSON.parse(target.dataset.copy)))) {
    return alert(
      "Nothing was copied: the browser does not let this page use the clipboard. Select the text and copy it.",
    );
  }
  target.textContent = "Copied";
  setTimeout(() => {
    target.textContent = target.dataset.label;
  }, COPIED_LABEL_MS);
});

// CSS hides the Copy buttons until this class is added, so that they do not appear if JavaScript is off.
document.documentElement.classList.add("can-copy");
