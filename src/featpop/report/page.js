// The behaviour of report.html: sorting tables, unfolding what a link leads to, and defining terms.
// Text is only ever moved between nodes, and never parsed as HTML, since it may be a user's.
"use strict";

// Return the number that a cell starts with, or NaN if it starts with none.
function numberIn(cell) {
  return parseFloat(cell.firstChild?.textContent.replace(/^< /, "").replaceAll(",", "") ?? "");
}

// Sort a table by one column. A second click reverses the order, and cells without a number stay last.
function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const cellOf = (row) => row.cells[heading.cellIndex];
  const byNumber = (a, b) => {
    const [x, y] = [numberIn(a), numberIn(b)];
    return isNaN(x) || isNaN(y) ? isNaN(x) - isNaN(y) : direction * (x - y);
  };
  const byText = (a, b) =>
    direction * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
  const compare = heading.classList.contains("n") ? byNumber : byText;
  body.append(...[...body.rows].sort((a, b) => compare(cellOf(a), cellOf(b))));
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
}

for (const heading of document.querySelectorAll("th")) {
  heading.tabIndex = 0;
  heading.addEventListener("click", () => sortBy(heading));
  heading.addEventListener("keydown", (event) => event.key === "Enter" && sortBy(heading));
}

// A link may lead to a table that is folded away.
function unfoldTarget(hash) {
  const folded = document.getElementById(decodeURIComponent(hash.slice(1)))?.closest("details");
  if (folded) folded.open = true;
}

for (const link of document.querySelectorAll('a[href^="#"]')) {
  link.addEventListener("click", () => unfoldTarget(link.hash));
}
unfoldTarget(location.hash);

// Paper cannot be unfolded, so everything is open while the page is printed.
let unfoldedForPrinting = [];
addEventListener("beforeprint", () => {
  unfoldedForPrinting = [...document.querySelectorAll("details:not([open])")];
  for (const folded of unfoldedForPrinting) folded.open = true;
});
addEventListener("afterprint", () => {
  for (const folded of unfoldedForPrinting) folded.open = false;
});

const definitions = JSON.parse(document.getElementById("definitions").textContent);
const tooltip = document.getElementById("definition");
const longestFirst = Object.keys(definitions).sort((a, b) => b.length - a.length);
const termPattern = new RegExp(`\\b(${longestFirst.join("|")})s?\\b`, "gi");

function showDefinition(term, definition) {
  tooltip.textContent = definition;
  tooltip.hidden = false;
  const box = term.getBoundingClientRect();
  const rightmost = document.documentElement.clientWidth - tooltip.offsetWidth - 8;
  tooltip.style.left = `${scrollX + Math.max(0, Math.min(box.left, rightmost))}px`;
  tooltip.style.top = `${scrollY + box.bottom + 4}px`;
}

// Mark each term where it first occurs in a block, and let it show its definition.
function markTerms(block, textElements) {
  const marked = new Set();
  for (const element of block.querySelectorAll(textElements)) {
    for (const node of [...element.childNodes].filter((child) => child instanceof Text)) {
      const firstUses = [...node.data.matchAll(termPattern)].filter((match) => {
        const key = match[1].toLowerCase();
        return !marked.has(key) && marked.add(key);
      });
      // Splitting from the end leaves the earlier positions valid.
      for (const match of firstUses.reverse()) {
        const word = node.splitText(match.index);
        word.splitText(match[0].length);
        const term = Object.assign(document.createElement("span"), { className: "term", tabIndex: 0 });
        word.replaceWith(term);
        term.append(word);
        const show = () => showDefinition(term, definitions[match[1].toLowerCase()]);
        for (const type of ["mouseenter", "focus"]) term.addEventListener(type, show);
        for (const type of ["mouseleave", "blur"]) {
          term.addEventListener(type, () => (tooltip.hidden = true));
        }
      }
    }
  }
}

for (const section of document.querySelectorAll("section")) {
  markTerms(section, ":scope > h1, :scope > p, :scope > ul > li");
}
for (const block of document.querySelectorAll("figure, .scorecard details")) {
  markTerms(block, "figcaption, th, p");
}
