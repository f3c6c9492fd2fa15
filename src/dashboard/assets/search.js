// One request searches only some of the skills or drafts. This script keeps following each result list's "Search older"
// link and appending the results, until the list has a full page of matches or everything has been searched.

const linkToOlder = (card) => card.querySelector("[data-search-limit]");

async function continueSearch(card, wantedCount) {
  const [list, status] = [card.querySelector("ul"), card.querySelector(".search-status")];
  status.ariaBusy = "true";
  try {
    while (linkToOlder(card) && list.children.length < wantedCount) {
      const response = await fetch(linkToOlder(card).href);
      const next = new DOMParser().parseFromString(await response.text(), "text/html").getElementById(card.id);
      list.append(...next.querySelector("ul").children);
      status.replaceChildren(...next.querySelector(".search-status").children);
    }
  } catch {
    // The person can still click the link, which shows either the remaining results or the error.
  } finally {
    status.ariaBusy = null;
  }
}

for (const link of document.querySelectorAll("[data-search-limit]")) {
  continueSearch(link.closest(".card"), Number(link.dataset.searchLimit));
}
