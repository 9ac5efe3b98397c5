// Brings the page to life. The body's data-ready says when all of it is there.

const partsOf = selector => [...document.querySelectorAll(selector)].map(part => [part, data.blocks[part.dataset.block]]);

for (const button of document.querySelectorAll(".copyable button"))
  button.onclick = async () => {
    getSelection().selectAllChildren(button.previousElementSibling);
    await navigator.clipboard.writeText(button.previousElementSibling.textContent);
    button.textContent = "Copied";
  };

for (const part of document.querySelectorAll("main :is(p, li, li span, pre, td, figcaption)"))
  for (const text of [...part.childNodes].filter(node => node instanceof Text))
    text.replaceWith(...withWholeOptions(text.data));

for (const [panel, points] of partsOf(".panel")) namePoints(panel, points);

addEventListener("resize", () => document.querySelectorAll("section table").forEach(fitToPage));

const lookups = partsOf(".lookup"), knownGenes = new Set(lookups.flatMap(([, lookup]) => lookup.genes));
const dataTables = importLibrary("datatables");
await Promise.all([
  ...lookups.map(([section, lookup]) => showLookup(section, lookup, importLibrary("plotly"))),
  ...partsOf("section.table").map(([section, table]) => showTable(section, table, knownGenes, dataTables)),
]);
document.body.dataset.ready = "true";
