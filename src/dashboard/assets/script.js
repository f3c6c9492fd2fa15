// The browser code that all pages share. It refreshes pages in place, asks for confirmation, prevents double submission
// and checks the size of uploads. Every page also works without this script.

const POLL_INTERVAL_MS = 2000;
/** How long a form stays marked as busy after it starts a download. */
const DOWNLOAD_BUSY_MS = 3000;
/** These attributes change as the person uses the page, so a refresh must not overwrite them. */
const PRESERVED_ATTRIBUTES = ["open", "aria-busy"];

/** Patches the DOM in place, which preserves scroll position, focus, typed text and open sections. */
function morph(current, updated) {
  if (current.nodeType !== Node.ELEMENT_NODE) {
    if (current.nodeValue !== updated.nodeValue) current.nodeValue = updated.nodeValue;
    return;
  }
  for (const name of new Set([...current.getAttributeNames(), ...updated.getAttributeNames()])) {
    const value = updated.getAttribute(name);
    if (PRESERVED_ATTRIBUTES.includes(name) || current.getAttribute(name) === value) continue;
    if (value === null) current.removeAttribute(name);
    else current.setAttribute(name, value);
  }
  const keyOf = (node) => `${node.nodeName}#${node.getAttribute?.("id") ?? ""}`;
  const unmatched = Map.groupBy(current.childNodes, keyOf);
  const pairs = [...updated.childNodes].map((node) => [unmatched.get(keyOf(node))?.shift(), node]);
  for (const node of [...unmatched.values()].flat()) node.remove();
  let insertionPoint = current.firstChild;
  for (const [match, node] of pairs) {
    if (match) morph(match, node);
    if (match && match === insertionPoint) insertionPoint = insertionPoint.nextSibling;
    else current.insertBefore(match ?? node, insertionPoint);
  }
}

async function refreshPage() {
  const response = await fetch(location.href, { redirect: "manual" });
  // The server redirected, so let the browser navigate instead of patching in another page's content.
  if (response.type === "opaqueredirect") return location.reload();
  if (!response.ok) throw new Error(response.statusText);
  const updated = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const id of ["page", "site-nav"]) morph(document.getElementById(id), updated.getElementById(id));
  document.title = updated.title;
  dispatchEvent(new Event("pageupdate"));
}

async function pollForUpdates() {
  // The server sets `data-live` for as long as the page should keep refreshing.
  while (document.querySelector("[data-live]")) {
    await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MS));
    if (document.hidden) continue;
    const didRefreshFail = await refreshPage().then(
      () => false,
      () => true,
    );
    document.body.classList.toggle("refresh-failed", didRefreshFail);
  }
}

// Asks for confirmation if the form or its button has `data-confirm`, and blocks double submission.
addEventListener("submit", (event) => {
  const form = event.target;
  const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
  if (form.ariaBusy || (question && !confirm(question))) event.preventDefault();
  else form.ariaBusy = "true";
  // A download does not load a new page, so a timer has to clear the form's busy state.
  if ("download" in form.dataset) setTimeout(() => form.removeAttribute("aria-busy"), DOWNLOAD_BUSY_MS);
});
// If the Back button returns to a page that a POST produced, the browser shows an error and offers to resend the form.
// Replacing the history entry before leaving the page turns that entry into a GET. When the person comes back,
// unsaved.js restores what they typed.
function replacePostInHistory() {
  history.replaceState(history.state, "");
}
addEventListener("submit", replacePostInHistory);
addEventListener("click", ({ target }) => target.closest("a[href]") && replacePostInHistory());
// Rejects a file that is over its field's size limit, before it is uploaded.
addEventListener("change", ({ target }) => {
  const { maxBytes, tooLargeMessage } = target.dataset;
  if (!maxBytes) return;
  target.setCustomValidity(target.files[0]?.size > Number(maxBytes) ? tooLargeMessage : "");
  target.reportValidity();
});
// The Back button can restore a page whose form is still marked as busy.
addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});
addEventListener("click", ({ target }) => {
  // A link to a collapsed section opens it.
  const section = document.getElementById(target.closest("a[href^='#']")?.getAttribute("href").slice(1));
  if (section instanceof HTMLDetailsElement) section.open = true;
});

// On a narrow screen, scroll each navigation bar to its current link.
for (const link of document.querySelectorAll("nav [aria-current]")) {
  link.parentElement.scrollLeft = link.offsetLeft - link.parentElement.clientWidth / 2;
}
pollForUpdates();
