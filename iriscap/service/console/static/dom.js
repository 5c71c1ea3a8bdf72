// Building the page. A string always becomes a text node, and never markup.

import { Failure } from "./api.js";
import { plainly } from "./words.js";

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
export const withCommands = (text) => text.split("`").map((part, index) => (index % 2 ? html("code", {}, part) : part));
export const details = (figures) =>
  figures && html("details", {}, html("summary", {}, "Details"), ...withCommands(figures));

export function table(headings, rows) {
  const head = html("tr", {}, ...headings.map((heading) => html("th", { scope: "col" }, heading)));
  return html("table", {}, html("thead", {}, head), html("tbody", {}, ...rows));
}

// Leaves what has not changed, so that a screen reader does not read it again.
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

const drawn = new WeakMap();

// Rebuilds an element only if its facts have changed, since that loses a selection and closes any details.
export function draw(element, facts, build) {
  const key = JSON.stringify(facts);
  if (drawn.get(element) === key) return;
  drawn.set(element, key);
  const focused = element.contains(document.activeElement) && document.activeElement.getAttribute("href");
  element.replaceChildren(...build(facts).filter(Boolean));
  if (focused) $(`[href="${CSS.escape(focused)}"]`, element)?.focus({ preventScroll: true });
}

// Plain words first. Any figures, from the message or given apart, are one tap away.
export function tell(notice, tone, headline = "", message = "", figures = "") {
  notice.dataset.tone = tone;
  const plain = plainly(message);
  draw(notice, [headline, message, figures], () =>
    headline || message
      ? [html("strong", {}, headline), " ", ...withCommands(plain.words), details(figures || plain.figures)]
      : [],
  );
}

// Gives whether the work was done. If it was not, the notice says why.
export async function reporting(notice, work) {
  try {
    await work();
    return true;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    tell(notice, "bad", "", error.message);
    return false;
  }
}

// One job at a time. Its buttons are not disabled meanwhile, since that would lose the keyboard's place.
export async function busy(area, notice, work) {
  if (area.ariaBusy) return;
  area.ariaBusy = true;
  await reporting(notice, () => work(notice)).finally(() => (area.ariaBusy = null));
  notice.scrollIntoView({ block: "nearest" });
}

export function onSubmit(form, work, notice = $(".notice", form)) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    busy(form, notice, work);
  });
}

const fieldsOf = (form) => [...form.querySelectorAll("input, textarea")];

// A form's fields follow the reader, but for those that have been edited. `edits` gives these by name.
export function followInto(form, values) {
  for (const field of fieldsOf(form)) {
    const edited = field.value !== field.defaultValue;
    field.defaultValue = values[field.name] ?? "";
    if (!edited && field.value !== field.defaultValue) field.value = field.defaultValue;
  }
}

export function edits(form) {
  const fields = fieldsOf(form).filter((field) => field.value !== field.defaultValue);
  return Object.fromEntries(fields.map((field) => [field.name, field.value]));
}
