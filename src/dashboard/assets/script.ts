/** Every page works without this. It adds live updates, confirmations and copy buttons. */
export const script = /* js */ `
const UPDATE_EVERY_MS = 2000;

// Changes only what differs, so scroll, focus, typing and open sections stay as they are.
function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || old.getAttribute(name) === value) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  const kindOf = (node) => node.nodeName + "#" + (node.getAttribute?.("id") ?? "");
  const spare = Map.groupBy(old.childNodes, kindOf);
  const pairs = [...fresh.childNodes].map((node) => [spare.get(kindOf(node))?.shift(), node]);
  for (const node of [...spare.values()].flat()) node.remove();
  let next = old.firstChild;
  for (const [kept, node] of pairs) {
    if (kept) morph(kept, node);
    if (kept && kept === next) next = next.nextSibling;
    else old.insertBefore(kept ?? node, next);
  }
}

async function update() {
  const response = await fetch(location.href, { redirect: "manual" });
  if (response.type === "opaqueredirect") return location.reload();
  if (!response.ok) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const id of ["page", "sections"]) morph(document.getElementById(id), fresh.getElementById(id));
  document.title = fresh.title;
}

async function keepUpToDate() {
  while (document.querySelector("[data-live]")) {
    await new Promise((resolve) => setTimeout(resolve, UPDATE_EVERY_MS));
    if (document.hidden) continue;
    const isStale = await update().then(() => false, () => true);
    document.body.classList.toggle("stale", isStale);
  }
}

addEventListener("submit", (event) => {
  const form = event.target;
  if (form.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) event.preventDefault();
  else form.ariaBusy = "true";
});
addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});
addEventListener("click", async ({ target }) => {
  // A link to a folded section opens it.
  const folded = document.getElementById(target.closest("a[href^='#']")?.getAttribute("href").slice(1));
  if (folded instanceof HTMLDetailsElement) folded.open = true;
  if (!target.matches("[data-copy]")) return;
  await navigator.clipboard.writeText(target.previousElementSibling.textContent);
  target.textContent = "Copied";
  setTimeout(() => (target.textContent = "Copy"), 1500);
});

for (const button of document.querySelectorAll("[data-copy]")) button.hidden = !navigator.clipboard;
for (const link of document.querySelectorAll("nav [aria-current]")) {
  link.parentElement.scrollLeft = link.offsetLeft - link.parentElement.clientWidth / 2;
}
keepUpToDate();
`;
