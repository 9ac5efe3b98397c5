// One gene's charts, as Plotly's traces and layout. See charts.py for what the page holds.

const colour = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** Plotly reads tags in its labels. */
const asText = text => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** Text in lines of at most this many characters, broken after a space or mark where there is one. */
const wrapped = (text, most) =>
  (text.match(new RegExp(`.{1,${most}}$|.{1,${most - 1}}[\\s_,.:/-]|.{${most}}`, "gu")) ?? []).map(asText).join("<br>");

function layoutOf(xaxis, yaxis, height = 190) {
  const axis = ({title = "", ...rest}) =>
    ({title: {text: wrapped(title, 32), standoff: 6}, automargin: true, gridcolor: colour("rule"), zeroline: false, ...rest});
  return {
    height,
    xaxis: axis({showgrid: false, ticks: "outside", ticklen: 3, ...xaxis}),
    yaxis: axis(yaxis),
    margin: {l: 10, r: 14, t: 8, b: 10},
    font: {color: colour("ink"), size: 12, family: "system-ui, sans-serif"},
    legend: {orientation: "h", x: 0, y: 1, yanchor: "bottom"},
    paper_bgcolor: colour("paper"),
    plot_bgcolor: colour("paper"),
    dragmode: false,
  };
}

/** Round numbers of cells that are about evenly spaced on a square-root scale. */
function rootTicks(most) {
  const ticks = [0.3, 0.6, 1].map(share => Number((most * share ** 2).toPrecision(1)));
  return [...new Set([0, ...ticks.map(Math.round)])];
}

function barsChart(chart, row) {
  const observed = rowAt(chart.observed, row), width = at(chart.widths, row);
  const expected = chart.expected ? rowAt(chart.expected, row) : [];
  const x = observed.map((_, bin) => (bin + 0.5) * width - (chart.whole ? 0.5 : 0));
  const binName = bin => {
    const [start, end] = [bin * width, (bin + 1) * width - (chart.whole ? 1 : 0)].map(formatNumber);
    if (chart.whole && bin === observed.length - 1) return `${start} or more`;
    return start === end ? start : `${start} to ${end}`;
  };
  const hovertext = observed.map((cells, bin) =>
    `${binName(bin)}: ${formatNumber(cells)} cells` + (expected[bin] == null ? "" : `, model ${formatNumber(expected[bin])}`));
  const shared = {x, hovertext, hoverinfo: "text"};
  const traces = [{...shared, type: "bar", y: observed.map(Math.sqrt), marker: {color: colour("bars")}}];
  const model = {...shared, y: expected.map(Math.sqrt), marker: {size: 5, color: colour("passed")}};
  const joined = chart.whole ? x.slice(0, -1) : x;  // "or more" is no point of the curve
  traces.push({...model, mode: "lines", x: joined, line: {color: colour("passed")}}, {...model, mode: "markers"});
  const ticks = rootTicks(Math.max(...observed, ...expected));
  const layout = layoutOf(
    {title: chart.xlabel, dtick: chart.whole && x.at(-1) < 8 ? 1 : undefined},
    {title: "cells", tickvals: ticks.map(Math.sqrt), ticktext: ticks.map(formatNumber), rangemode: "tozero"},
  );
  const note = "Bars are the cells and lines the model, on a square-root scale so that rare values can be seen."
    + (chart.whole ? " The last bar holds all higher counts too." : "");
  return {title: chart.title, note, traces, layout: {...layout, bargap: 0.08, showlegend: false}};
}

function dotsChart(chart, row) {
  const cells = {mode: "markers", name: "cells", x: rowAt(chart.x, row), y: rowAt(chart.y, row), hoverinfo: "x+y"};
  cells.marker = {size: 5, opacity: 0.6, color: colour("ink")};
  const curves = chart.curves.map((curve, i) => ({
    mode: "lines",
    name: wrapped(curve.name, 32),
    x: rowAt(curve.x, row),
    y: rowAt(curve.y, row),
    hoverinfo: "skip",
    line: {width: 1.5, color: colour(["passed", "failed", "caution"][i % 3])},
  }));
  const layout = layoutOf({title: chart.xlabel}, {title: chart.ylabel}, 300);
  return {title: chart.title, traces: [{...cells, showlegend: false}, ...curves], layout};
}

/** One column's estimates and intervals, down a gene's rows. */
function intervalsChart(column, by, rows) {
  const [values, lows, highs] = [column.value, column.low, column.high].map(part => rows.map(row => at(part, row) ?? null));
  const y = [...rows.keys()], known = [...values, ...lows, ...highs].filter(number => number !== null);
  const isWide = Math.min(...known) > 0 && Math.max(...known) > 100 * Math.min(...known) && !column.name.startsWith("log");
  const hovertext = rows.map(row => element("p", {}, ...estimate(column, row)).textContent);
  const limitOnly = i => values[i] === null && lows[i] === null;
  const symbol = y.map(i => limitOnly(i) ? "triangle-left-open" : "circle");
  const points = {
    mode: "markers",
    x: y.map(i => limitOnly(i) ? highs[i] : values[i]),
    y,
    hovertext,
    hoverinfo: "text",
    marker: {size: 8, color: colour("passed"), symbol},
  };
  const lines = {
    mode: "lines",
    x: y.flatMap(i => [lows[i] ?? values[i], highs[i] ?? values[i], null]),
    y: y.flatMap(i => [i, i, null]),
    hoverinfo: "skip",
    line: {color: colour("passed"), width: 1.5},
  };
  const ticktext = rows.map(row => wrapped(String(at(by.value, row) ?? ""), 20));
  const rowHeight = 4 + 16 * Math.max(...ticktext.map(text => text.split("<br>").length));
  const layout = layoutOf(
    {title: labelOf(column), showgrid: true, nticks: 4, tickangle: 0, ...(isWide ? {type: "log", tickformat: "~g"} : {})},
    {tickvals: y, ticktext, range: [rows.length - 0.5, -0.5], showgrid: false, ticklabelstandoff: 6},
    70 + rowHeight * rows.length,
  );
  return {title: labelOf(column), traces: [lines, points], layout: {...layout, showlegend: false}};
}

function drawChart(figure, {title, traces, layout}, gene) {
  const plot = element("div", {role: "img", ariaLabel: `${nameOf(gene)}: ${title}`});
  plot.style.height = `${layout.height}px`;
  figure.replaceChildren(element("figcaption", {}, title), plot);
  const config = {
    responsive: true,
    displaylogo: false,
    modeBarButtons: [["toImage"]],
    toImageButtonOptions: {format: "svg", filename: `${nameOf(gene)} ${title}`},
  };
  return Plotly.newPlot(plot, traces, layout, config);
}
