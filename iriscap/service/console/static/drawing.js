// Pictures with their marks, as SVG in pixels of the full frame. A pixel's centre is at whole numbers.

import { html, svg } from "./dom.js";

const CLOSE_UP_RADII = 1.35;

const image = ({ url, x, y, width, height }) => svg("image", { href: url, x: x - 0.5, y: y - 0.5, width, height });
const circle = (disc, style = "") => disc && svg("circle", { class: style, cx: disc.x, cy: disc.y, r: disc.radius });

function marks(eye, glintRadius) {
  const diamonds = eye.glints.map(([x, y]) => {
    const r = glintRadius;
    return `M${x - r} ${y}l${r} ${-r}l${r} ${r}l${-r} ${r}z`;
  });
  // An eye that was refused before its circles were found still shows where it is.
  const { x, y, width, height } = eye.picture;
  const iris = circle(eye.iris) ?? circle({ x: x + width / 2, y: y + height / 2, radius: width / 2.2 }, "rough");
  const glints = glintRadius > 0 && svg("path", { class: "glints", d: diamonds.join("") });
  return svg("g", { class: eye.usable === false ? "refused" : "usable" }, iris, circle(eye.pupil), glints);
}

export function drawFrame(frame, rig, view) {
  const { width, height, band: [top, bottom] } = rig;
  const arm = width / 80;
  frame.setAttribute("viewBox", `0 0 ${width} ${height}`);
  frame.replaceChildren(
    ...(view ? [image(view.picture)] : []),
    svg("path", { class: "outside", d: `M0 0H${width}V${top}H0zM0 ${bottom}H${width}V${height}H0z` }),
    svg("path", { class: "band", d: `M0 ${top}H${width}M0 ${bottom}H${width}` }),
    svg("path", { class: "mark", d: `M${width / 2 - arm} ${(top + bottom) / 2}h${2 * arm}m${-arm} ${-arm}v${2 * arm}` }),
    ...(view?.eyes ?? []).map((eye) => marks(eye, width / 300)),
  );
}

// Without an eye, an empty tile of the same size.
export function closeUp(eye, { withGlints = true } = {}) {
  if (!eye) return html("div", { class: "eye" });
  const { picture, iris } = eye;
  const reach = CLOSE_UP_RADII * iris?.radius;
  const box = iris
    ? [iris.x - reach, iris.y - reach, 2 * reach, 2 * reach]
    : [picture.x, picture.y, picture.width, picture.height];
  const attributes = { class: "eye", viewBox: box.join(" "), role: "img", "aria-label": "An eye, close up" };
  return svg("svg", attributes, image(picture), marks(eye, withGlints ? box[2] / 36 : 0));
}

// Resolves once the browser can paint these at once, so that the view does not flicker.
export function decoded(pictures) {
  return Promise.all(pictures.map(({ url }) => html("img", { src: url }).decode()));
}
