// What encoding.py packed into the page, and helpers that the other scripts share. They form one module.

async function unpack(id) {
  const text = atob(document.getElementById(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream, {headers: {"Content-Type": "text/javascript"}});
}

async function importLibrary(id) {
  const response = await unpack(id);
  return import(URL.createObjectURL(await response.blob()));
}

const data = await (await unpack("data")).json();
const symbols = new Map(Object.entries(data.symbols));

const nameOf = gene => symbols.get(gene) || gene;

/** The value of an encoded column in a row; undefined where it has none. */
const at = (column, row) => column?.levels[column.codes[row]];

/** One of the encoded rows of numbers. If there is only one, all genes share it. */
function rowAt({ends, values}, row) {
  const [start, end] = ends.length === 1 ? [0, ends[0]] : [ends[row - 1] ?? 0, ends[row]];
  return values.codes.slice(start, end).map(code => values.levels[code] ?? null);
}

/** A new element. Strings among its children stay text. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Text in which no line ends in the middle of a command's --option. */
const withWholeOptions = text =>
  text.split(/(--[a-z][a-z-]{0,24})/).map((part, i) => i % 2 ? element("span", {className: "option"}, part) : part);

function formatNumber(value) {
  const size = Math.abs(value);
  const text = size > 0 && size < 0.001 ? value.toExponential(1)
    : value.toLocaleString("en-US", size < 1000 ? {maximumSignificantDigits: 3} : {});
  return text.replace(/^-/, "−");
}

/** Tell the look-up and the figures which gene the reader chose. */
const choose = gene => document.dispatchEvent(new CustomEvent("choose", {detail: gene}));
