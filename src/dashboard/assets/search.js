// Continues a search automatically on the search page. The server scans only a limited number of skills or drafts per
// request, and then offers a "Search older" link. This script keeps following that link and appending the results,
// until the list has a full page of matches or everything has been searched.

/** The link's `data-search-limit` is the number of matches in a full page. */
const searchOlderLinkOf = (card) => card.querySelector("[data-search-limit]");

async function continueSearch(card, pageSize) {
  const [list, status] = [card.querySelector("ul"), card.querySelector(".search-status")];
  status.ariaBusy = "true";
  try {
    while (searchOlderLinkOf(card) && list.children.length < pageSize) {
      const response = await fetch(searchOlderLinkOf(card).href);
      const nextCard = new DOMParser().parseFromString(await response.text(), "text/html").getElementById(card.id);
      list.append(...nextCard.querySelector("ul").children);
      status.replaceChildren(...nextCard.querySelector(".search-status").children);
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
