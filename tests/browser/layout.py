"""Finding what a reader could not read on a rendered page."""

_FAULTS = r"""(scope) => {
  const faults = [], page = document.documentElement, root = document.querySelector(scope);
  const report = (what, text) => faults.push(`${what}: ${text.trim().slice(0, 60)}`);
  const isShown = element => element.checkVisibility({visibilityProperty: true}) && element.clientWidth !== 1;
  if (page.scrollWidth > page.clientWidth) faults.push(`the page is ${page.scrollWidth} pixels wide`);

  for (const element of root.querySelectorAll("*")) {
    if (!(element instanceof HTMLElement) || element.matches("input, select") || !isShown(element)) continue;
    if (getComputedStyle(element).overflowX !== "visible" && element.scrollWidth > element.clientWidth + 1)
      report("cut off", element.textContent);
    if (element.matches("img") && !element.alt.trim()) report("no alt text", element.src);
    if (element.matches("img") && element.complete && !element.naturalWidth) report("no image", element.alt);
  }

  const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT), range = document.createRange();
  while (texts.nextNode()) {
    const text = texts.currentNode;
    if (!isShown(text.parentElement)) continue;
    for (const word of text.data.matchAll(/[\p{L}\p{N}_]{2,30}(?![\p{L}\p{N}_])/gu)) {
      if (/[\p{L}\p{N}_]/u.test(text.data[word.index - 1] ?? "")) continue;  // a checksum may break anywhere
      range.setStart(text, word.index);
      range.setEnd(text, word.index + word[0].length);
      const boxes = [...range.getClientRects()].filter(box => box.width);
      if (boxes.some(box => box.top >= boxes[0].bottom - 2) && !text.parentElement.closest("svg"))
        report("broken mid-word", word[0]);
      if (boxes.some(box => box.right > page.clientWidth + 1 || box.left < -1))
        report("off the page", word[0]);
    }
  }
  for (const plot of root.querySelectorAll("svg.main-svg")) {
    const frame = plot.getBoundingClientRect();
    for (const label of plot.querySelectorAll("text")) {
      const box = label.getBoundingClientRect();
      if (box.width && (box.left < frame.left - 1 || box.right > frame.right + 1))
        report("cut off in a chart", label.textContent);
    }
  }
  return faults;
}"""


def layout_faults(page, scope="main"):
    """What is cut off, scrolls sideways, is broken mid-word or lacks alt text, within the element `scope`."""
    return page.evaluate(_FAULTS, scope)
