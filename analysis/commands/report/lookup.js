// The look-up: any gene's numbers, the reason for its status, and its counts against the model.

const MOST_MATCHES = 8, MOST_INTERVALS = 60;

/** Genes whose symbol or id is the text, then those that start with it, then those that hold it. */
function search(names, text) {
  const wanted = text.trim().toLowerCase(), unversioned = wanted.replace(/^(ens\w+)\.\d+$/, "$1");
  const tests = [name => name === wanted, name => name.startsWith(unversioned), name => name.includes(wanted)];
  const found = new Set();
  for (const test of tests)
    for (let gene = 0; gene < names.length && found.size < MOST_MATCHES; gene++)
      if (names[gene].some(test)) found.add(gene);
  return [...found];
}

function card(lookup, gene, rows) {
  const id = lookup.genes[gene], status = lookup.columns.find(column => column.name === "status");
  const columns = lookup.columns.filter(column => rows.some(row => hasValue(column, row)));
  const reasons = [...new Set(rows.map(row => at(status?.value, row)))]
    .filter(name => Object.hasOwn(lookup.statuses, name) && lookup.statuses[name])
    .map(name => element("p", {}, element("b", {}, name), ...withWholeOptions(`: ${lookup.statuses[name]}`)));
  const heading = element("h3", {}, nameOf(id), " ", element("small", {}, nameOf(id) === id ? "" : id));
  return [heading, plainTable(columns, rows), ...reasons, glossary(columns)];
}

function chartsOf(lookup, gene, rows) {
  const by = lookup.columns.find(column => column.name === lookup.by);
  const intervals = lookup.columns
    .filter(column => by && column.high && rows.length <= MOST_INTERVALS)
    .map(column => [column, rows.filter(row => hasValue(column, row))])
    .filter(([, estimated]) => estimated.length > 1)
    .map(([column, estimated]) => intervalsChart(column, by, estimated));
  const counts = lookup.charts
    .filter(chart => chart.genes.includes(gene))
    .map(chart => ({bars: barsChart, dots: dotsChart})[chart.kind](chart, chart.genes.indexOf(gene)));
  return {intervals, counts};
}

function showLookup(section, lookup, library) {
  const [input, matches, details, charts] = ["input", ".matches", ".card", ".charts"].map(part => section.querySelector(part));
  const names = lookup.genes.map(id => [nameOf(id).toLowerCase(), id.toLowerCase()]);
  let shown = null, turn = 0;

  function clear() {
    turn++;
    charts.querySelectorAll(".js-plotly-plot").forEach(plot => Plotly.purge(plot));
    charts.replaceChildren();
    charts.ariaBusy = "false";
  }

  async function show(gene) {
    clear();
    shown = gene;
    const mine = turn, rows = [...lookup.rows.keys()].filter(row => lookup.rows[row] === gene);
    details.replaceChildren(...card(lookup, gene, rows));
    fitToPage(details.querySelector("table"));
    charts.ariaBusy = "true";
    await library;
    const {intervals, counts} = chartsOf(lookup, gene, rows);
    charts.classList.toggle("many", intervals.length + counts.length > 2);
    for (const chart of [...intervals, ...counts]) {
      await new Promise(resolve => setTimeout(resolve));  // typing goes first
      if (mine !== turn) return;
      if (chart === counts[0])
        charts.append(element("p", {className: "caption"}, counts.find(one => one.note)?.note ?? ""));
      await drawChart(charts.appendChild(element("figure")), chart, lookup.genes[gene]);
    }
    if (mine === turn) charts.ariaBusy = "false";
  }

  input.oninput = () => {
    if (!input.value.trim()) return matches.replaceChildren();
    const found = search(names, input.value);
    const buttons = found.map(gene =>
      element("button", {title: lookup.genes[gene], onclick: () => show(gene)}, nameOf(lookup.genes[gene])));
    matches.replaceChildren(...(found.length > 1 ? buttons : []));
    if (found.length) return show(found[0]);
    clear();
    shown = null;
    const known = lookup.genes.length.toLocaleString("en-US");
    details.replaceChildren(element("p", {}, `None of the ${known} names in the input holds “${input.value.trim()}”.`));
  };
  document.addEventListener("choose", ({detail: id}) => {
    if (!lookup.genes.includes(id)) return;
    input.value = nameOf(id);
    matches.replaceChildren();
    show(lookup.genes.indexOf(id));
    section.scrollIntoView();
  });
  matchMedia("(prefers-color-scheme: dark)").onchange = () => shown !== null && show(shown);
  return lookup.genes.length && show(Math.max(lookup.genes.indexOf(lookup.first), 0));
}
