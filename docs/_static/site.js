// The front page's buttons show the claims of one verdict.
function filterClaims() {
  const buttons = document.querySelectorAll(".claim-filter button");

  function show(verdict) {
    for (const button of buttons) {
      button.setAttribute("aria-pressed", button.value === verdict);
    }
    for (const claim of document.querySelectorAll(".claim")) {
      claim.hidden = verdict !== "" && claim.dataset.verdict !== verdict;
    }
  }

  for (const button of buttons) {
    button.addEventListener("click", () => show(button.value));
  }
  // A link to a claim must not lead to a hidden one.
  for (const link of document.querySelectorAll('a[href^="#claim-"]')) {
    link.addEventListener("click", () => show(""));
  }
}

// Code may wrap after its punctuation, as well as at its spaces. Copying it is not affected.
function allowBreaksInCode() {
  const texts = [];
  for (const code of document.querySelectorAll("article :is(pre, code, .sig, .field-list em)")) {
    const walker = document.createTreeWalker(code, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) texts.push(walker.currentNode);
  }
  for (const text of new Set(texts)) {
    const pieces = text.data.split(/([(\[,=/]|\.(?!\d))/);  // every second one is punctuation
    text.replaceWith(...pieces.flatMap((piece, i) => (i % 2 ? [piece, document.createElement("wbr")] : piece)));
  }
}

// A table that is too wide for the page becomes a list, in which each cell carries its column's name.
function stackWideTables() {
  for (const table of document.querySelectorAll("article table:has(thead)")) {
    table.classList.remove("stacked");
    if (table.offsetWidth <= table.parentElement.clientWidth) continue;
    const headings = [...table.tHead.rows];
    for (const cell of table.querySelectorAll("tbody :is(td, th)")) {
      const names = headings.map(row => row.cells[cell.cellIndex]?.textContent.trim());
      cell.dataset.column = names.filter(Boolean).join(", ");
    }
    table.classList.add("stacked");
  }
}

document.addEventListener("DOMContentLoaded", () => {
  filterClaims();
  allowBreaksInCode();
  stackWideTables();
});
window.addEventListener("resize", stackWideTables);
// Formulas change the width of the tables that hold them.
window.addEventListener("load", () => Promise.resolve(window.MathJax?.startup?.promise).then(stackWideTables));
