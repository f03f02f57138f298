"use strict";

/** @type {HTMLElement[]} */
const columns = Array.from(document.querySelectorAll("main [data-key]"));

/**
 * Marks the rows that a row comes from and those that come from it, and scrolls to the first in each column.
 * @param {HTMLElement} chosen
 * @param {boolean} isInView
 */
function choose(chosen, isInView) {
  document.querySelectorAll(".linked, .chosen").forEach((row) => row.classList.remove("linked", "chosen"));
  const own = columns.findIndex((column) => column.contains(chosen));
  const links = (chosen.dataset.from || "").split(" ");
  chosen.classList.add("chosen");
  columns.forEach((column, index) => {
    // Two rows belong together if they agree as far as the left one of them goes.
    const key = columns[Math.min(index, own)].dataset.key;
    const selector = links.filter((link) => link[0] === key).map((link) => `[data-from~="${link}"]`).join();
    /** @type {HTMLElement[]} */
    const rows = selector ? Array.from(column.querySelectorAll(selector)) : [];
    rows.forEach((row) => row.classList.add("linked"));
    const shown = index === own ? chosen : rows[0];
    if (shown && !(shown === chosen && isInView)) {
      column.scrollTop = shown.offsetTop - column.clientHeight / 3;
    }
  });
}

function followAddress() {
  const row = document.getElementById(location.hash.slice(1));
  if (row && row.matches("main p")) {
    choose(row, false);
  }
}

document.addEventListener("click", (event) => {
  const row = event.target instanceof Element && event.target.closest("main p");
  if (row instanceof HTMLElement) {
    choose(row, true);
  }
});
addEventListener("hashchange", followAddress);
followAddress();
