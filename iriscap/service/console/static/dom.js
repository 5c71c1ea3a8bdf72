// Building the page. A string always becomes a text node, and never markup.

import { Failure } from "./api.js";

export const $ = (selector, within = document) => within.querySelector(selector);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children.filter(Boolean));
  return element;
}

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const badge = (tone, text) => html("span", { class: "badge", "data-tone": tone }, text);
export const muted = (...children) => html("td", { class: "muted" }, ...children);
// Isolated, so that a name in a right-to-left script leaves its neighbours in order.
export const named = (name) => html("bdi", {}, name);

export function table(headings, rows) {
  const head = html("tr", {}, ...headings.map((heading) => html("th", { scope: "col" }, heading)));
  return html("table", {}, html("thead", {}, head), html("tbody", {}, ...rows));
}

// Leaves what has not changed, so that a screen reader does not read it again.
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function tell(notice, tone, headline = "", detail = "") {
  notice.dataset.tone = tone;
  if (!headline && !detail) notice.replaceChildren();
  else if (notice.textContent !== `${headline} ${detail}`) notice.replaceChildren(html("strong", {}, headline), ` ${detail}`);
}

export async function reporting(notice, work) {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    tell(notice, "bad", "", error.message);
  }
}

// One submission at a time. The button is not disabled meanwhile, since that would lose the keyboard's place.
export function onSubmit(form, work) {
  const notice = $(".notice", form);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.getAttribute("aria-busy") === "true") return;
    form.setAttribute("aria-busy", true);
    await reporting(notice, () => work(notice)).finally(() => form.removeAttribute("aria-busy"));
  });
}
