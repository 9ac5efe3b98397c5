// Tables: short ones as they are, and long ones with DataTables' sorting and paging and a filter for each column.

const PAGE_LENGTH = 15, MOST_CHOICES = 40;
const COMPARISONS = {
  "<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b, "=": (a, b) => a === b,
};
const CONDITION = /(<=|>=|<|>|=)?\s*(-?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)/gi;

const labelOf = column => column.name.replaceAll("_", " ");
const isNumeric = column => typeof (column.value.levels[0] ?? column.high?.levels[0]) === "number";
const hasValue = (column, row) => [column.value, column.low, column.high].some(part => at(part, row) !== undefined);

/** A number, with as much of its interval as is known. */
function estimate(column, row) {
  const [value, low, high] = [column.value, column.low, column.high]
    .map(part => at(part, row))
    .map(number => number === undefined ? "" : formatNumber(number));
  const interval = low && high ? `${low} to ${high}` : low ? `at least ${low}` : high ? `at most ${high}` : "";
  return value && interval ? [value, " ", element("span", {}, `(${interval})`)] : [value || interval];
}

function fillCell(cell, column, row) {
  const value = at(column.value, row);
  cell.dataset.label = labelOf(column);
  cell.classList.toggle("number", isNumeric(column));
  if (isNumeric(column)) cell.replaceChildren(...estimate(column, row));
  else if (column.genes?.has(value))
    cell.replaceChildren(element("button", {className: "gene", title: value, onclick: () => choose(value)}, nameOf(value)));
  else cell.textContent = value ?? "";
}

/** A table of these rows, with no controls. */
function plainTable(columns, rows, called) {
  const table = element("table");
  const heads = columns.map(column =>
    element("th", {className: isNumeric(column) ? "number" : "", title: column.meaning}, labelOf(column)));
  table.createTHead().insertRow().append(...heads);
  const body = table.createTBody();
  for (const row of rows) {
    const line = body.insertRow();
    line.classList.toggle("called", Boolean(called?.[row]));
    for (const column of columns) fillCell(line.insertCell(), column, row);
  }
  return table;
}

/** A table that is too wide first has its intervals put on lines of their own, and then its rows stacked. */
function fitToPage(table) {
  const isTooWide = () => table.offsetWidth > table.closest("section").clientWidth;
  table.classList.remove("tight", "stacked");
  if (isTooWide()) table.classList.add("tight");
  if (isTooWide()) table.classList.replace("tight", "stacked");
}

function glossary(columns) {
  const entries = columns.filter(column => column.meaning)
    .flatMap(column => [element("dt", {}, labelOf(column)), element("dd", {}, column.meaning)]);
  if (!entries.length) return "";
  return element("details", {}, element("summary", {}, "What the columns mean"), element("dl", {}, ...entries));
}

/** A column's filter: its control, and a function that gives the test of a value. */
function makeFilter(column) {
  const {levels} = column.value, ariaLabel = `Filter by ${labelOf(column)}`;
  if (isNumeric(column)) {
    const control = element("input", {ariaLabel, placeholder: "< or >", title: "For example <0.05, or >1 <10"});
    const makeTest = () => {
      const text = control.value.replaceAll("−", "-");
      control.setCustomValidity(text.replace(CONDITION, "").trim() ? control.title : "");
      const conditions = [...text.matchAll(CONDITION)];
      return value => conditions.every(([, sign, limit]) => COMPARISONS[sign ?? "="](value, Number(limit)));
    };
    return {control, makeTest};
  }
  if (levels.length <= MOST_CHOICES && !column.isKey && levels.every(level => level.length <= 30)) {
    const choices = levels.toSorted().map(level => new Option(level, level));
    const control = element("select", {ariaLabel}, new Option("all", ""), ...choices);
    return {control, makeTest: () => value => value === control.value};
  }
  const control = element("input", {ariaLabel, placeholder: "search"});
  const makeTest = () => {
    const wanted = control.value.trim().toLowerCase();
    return value => `${value} ${symbols.get(value) ?? ""}`.toLowerCase().includes(wanted);
  };
  return {control, makeTest};
}

/** Numbers by size and text by alphabet; rows without a value come last either way. */
function ordering(sign) {
  const collator = new Intl.Collator("en", {numeric: true});
  return (a, b) => (a === "") - (b === "") || sign * (typeof a === "number" ? a - b : collator.compare(a, b));
}

function addFilters(table, view, columns) {
  const line = Object.assign(table.tHead.insertRow(), {className: "filters"});
  line.dataset.dtOrder = "disable";
  columns.forEach((column, i) => {
    const {control, makeTest} = makeFilter(column);
    line.appendChild(element("th", {}, control)).dataset.label = labelOf(column);
    control.oninput = () => {
      const passes = column.value.levels.map(makeTest());
      const filter = control.value.trim() ? (_, {row}) => passes[column.value.codes[row]] === true : null;
      view.search.fixed(`column ${i}`, filter).draw();
    };
  });
}

function addControls(table, columns, rows, called, DataTable) {
  const onlyCalled = element("input", {type: "checkbox"});
  const count = called?.filter(Boolean).length.toLocaleString("en-US");
  DataTable.type("value", "order", {asc: ordering(1), desc: ordering(-1)});
  const view = new DataTable(table, {
    data: rows.map(row => ({row})),
    columns: columns.map(column => ({
      data: ({row}, purpose) => purpose === "display" ? "" : nameOf(at(column.value, row)) ?? "",
      createdCell: (cell, _, {row}) => fillCell(cell, column, row),
      type: "value",
      searchable: false,
    })),
    createdRow: (line, {row}) => line.classList.toggle("called", Boolean(called?.[row])),
    drawCallback: () => fitToPage(table),
    order: [],
    autoWidth: false,
    pageLength: PAGE_LENGTH,
    lengthMenu: [PAGE_LENGTH, 50, 200],
    language: {entries: {_: "rows", 1: "row"}, zeroRecords: "No row passes these filters"},
    layout: {
      topStart: called?.includes(true) ? element("label", {}, onlyCalled, ` Only the ${count} called (●)`) : null,
      topEnd: null,
      bottomStart: {paging: {numbers: false, firstLast: false}},
      bottomEnd: ["info", "pageLength"],
    },
  });
  onlyCalled.onchange = () => view.search.fixed("called", onlyCalled.checked ? (_, {row}) => called[row] : null).draw();
  addFilters(table, view, columns);
}

/** Fill a table's section. Keys that are among `genes` lead to the look-up. */
async function showTable(section, {keys, columns: others, called}, genes, library) {
  const columns = [...keys.map(key => ({...key, isKey: true, genes})), ...others];
  const rows = [...(columns[0]?.value.codes ?? []).keys()];
  const isLong = rows.length > PAGE_LENGTH;
  const table = plainTable(columns, isLong ? [] : rows, called);
  section.append(table, glossary(columns));
  if (isLong) addControls(table, columns, rows, called, (await library).jQuery.fn.dataTable);
  fitToPage(table);
}
