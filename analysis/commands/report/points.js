// The points of a figure: each names its gene under the pointer, and a click looks that gene up.

const REACH = 12;  // pixels

function nearestPoint(points, image, event) {
  const {left, top, width, height} = image.getBoundingClientRect();
  let nearest = null, least = REACH;
  for (let row = 0; row < points.gene.codes.length; row++) {
    const distance = Math.hypot(
      left + width * at(points.x, row) / 1000 - event.clientX,
      top + height * at(points.y, row) / 1000 - event.clientY,
    );
    if (distance <= least) [nearest, least] = [row, distance];
  }
  return nearest;
}

function namePoints(panel, points) {
  const image = panel.querySelector("img");
  const place = (marker, row) => {
    Object.assign(marker.style, {left: `${at(points.x, row) / 10}%`, top: `${at(points.y, row) / 10}%`});
    return marker;
  };
  const clear = () => panel.querySelectorAll(".ring, .tip").forEach(marker => marker.remove());
  let named = null, wasNamed = null;

  const name = event => {
    clear();
    named = nearestPoint(points, image, event);
    image.style.cursor = named === null ? "" : "pointer";
    if (named === null) return;
    const tip = element("div", {className: "tip", role: "tooltip"}, nameOf(at(points.gene, named)));
    tip.style.translate = `${-at(points.x, named) / 10}% -140%`;  // slides sideways, so that it stays inside
    panel.append(place(element("div", {className: "ring"}), named), place(tip, named));
  };
  image.onpointermove = name;
  image.onpointerleave = event => event.pointerType === "mouse" && clear();
  image.onpointerdown = event => {  // a finger cannot hover: its first tap names a point, and its second chooses it
    wasNamed = named;
    name(event);
  };
  image.onclick = () => named !== null && named === wasNamed && choose(at(points.gene, named));
  panel.querySelector(".save").href = image.src;
}
