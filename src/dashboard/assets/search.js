// One request searches only a part of the rows. This follows a list's link to older rows and appends what it finds,
// until it has a page of matches or has searched everything.

const linkToOlder = (card) => card.querySelector("[data-search-limit]");

async function continueSearch(card, wanted) {
  const [list, status] = [card.querySelector("ul"), card.querySelector(".search-status")];
  status.ariaBusy = "true";
  try {
    while (linkToOlder(card) && list.children.length < wanted) {
      const response = await fetch(linkToOlder(card).href);
      const next = new DOMParser().parseFromString(await response.text(), "text/html").getElementById(card.id);
      list.append(...next.querySelector("ul").children);
      status.replaceChildren(...next.querySelector(".search-status").children);
    }
  } catch {
    // The link still leads to the rest, or to the page that explains the error.
  } finally {
    status.ariaBusy = null;
  }
}

for (const link of document.querySelectorAll("[data-search-limit]")) {
  continueSearch(link.closest(".card"), Number(link.dataset.searchLimit));
}
