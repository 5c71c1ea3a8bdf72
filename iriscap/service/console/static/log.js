// Today at a glance, and the log, newest first.

import { download, read } from "./api.js";
import {
  $,
  badge,
  busy,
  details,
  draw,
  html,
  muted,
  named,
  reporting,
  table,
  tell,
  withCommands,
  write,
} from "./dom.js";
import { keepCurrent } from "./state.js";
import { count, difference, figure, longDay, minute, plainly, second, sentence, today } from "./words.js";

const PAGE = 100;
const MOST_ARRIVALS = 12;
const OUTCOMES = {
  accepted: ["good", "Let in"],
  denied: ["bad", "Turned away"],
  locked_out: ["warn", "Locked out"],
  no_usable_eye: ["warn", "No usable eye"],
  fault: ["bad", "Fault"],
};
const EVENTS = {
  enrol: "Enrolled",
  remove: "Removed",
  set: "Edited",
  suspend: "Suspended",
  resume: "Resumed",
  rename: "Renamed",
  unlock: "Unlocked",
  export: "Exported",
  backup: "Backed up",
  restore: "Restored",
  repair: "Repaired",
  clock: "Clock confirmed",
};
const SOURCES = {
  button: "The button",
  test: "A test",
  file: "A file",
  stream: "A video",
  program: "A program",
  command: "A command",
  console: "The console",
  site: "The site",
};

const page = $("[data-page=log]");
const filter = $("#log-filter");
// One person's whole name, which unlike a search finds nobody else's lines.
let only = "";
let last = PAGE;
let allArrivals = false;
let reload;

export function start() {
  filter.source.append(...Object.entries(SOURCES).map(([source, words]) => new Option(words, source)));
  reload = keepCurrent(page, () => reporting($("#log-failure"), load));
  filter.addEventListener("input", ({ target }) => {
    if (target === filter.search) only = "";
    refilter();
  });
  filter.addEventListener("submit", (event) => event.preventDefault());
  $("#older").addEventListener("click", () => {
    last += PAGE;
    reload();
  });
  $("#unfilter").addEventListener("click", () => showOnly(""));
  for (const tile of $("#today").querySelectorAll("[data-outcome]")) {
    tile.addEventListener("click", () => {
      showOnly("");
      filter.outcome.value = tile.dataset.outcome;
      filter.source.value = "button";
      filter.since.value = today();
      refilter();
    });
  }
  $("#export-log").addEventListener("click", () =>
    busy(page, $("#log-notice"), async (notice) => {
      tell(notice, "", "Exporting.");
      await download("log", filters(), `iriscap log ${today()}.csv`);
      tell(notice, "");
    }),
  );
}

export const open = () => reload();

export function showOnly(name) {
  filter.reset();
  filter.search.value = only = name;
  location.hash = "log";
  refilter();
}

function refilter() {
  last = PAGE;
  $("#unfilter").hidden = Object.values(filters()).every((value) => !value.length);
  reload();
}

function filters() {
  const { search, outcome, ...others } = Object.fromEntries(new FormData(filter));
  return { name: only, search: only ? "" : search.trim(), outcome: outcome.split(" ").filter(Boolean), ...others };
}

async function load() {
  const asked = last;
  const [{ lines }, glance] = await Promise.all([read("log", { ...filters(), last: asked }), read("today")]);
  tell($("#log-failure"), "");
  showToday(glance);
  $("#older").hidden = lines.length < asked;
  $("#unset-clock").hidden = lines.every((line) => line.clock_set);
  draw($("#lines"), lines.reverse(), () => [
    lines.length
      ? table(["Time", "What happened", "Who", "Why", "From"], lines.flatMap(rows))
      : html("p", {}, "The log has no such lines."),
  ]);
}

const nameLink = (name) =>
  html("button", { class: "link", title: "Show only this person’s lines", click: () => showOnly(name) }, named(name));

function showAllArrivals() {
  allArrivals = true;
  reload();
}

function showToday(glance) {
  const { arrivals } = glance;
  for (const [key, tone] of Object.entries({ let_in: "good", turned_away: "warn", faults: "bad" })) {
    const number = $(`#today [data-count=${key}]`);
    number.dataset.tone = glance[key] ? tone : "";
    write(number, figure(glance[key]));
  }
  write(
    $("#arrived"),
    arrivals.length ? `${count(arrivals.length, "person", "people")} came in:` : "Nobody has come in yet.",
  );
  const shown = allArrivals ? arrivals : arrivals.slice(-MOST_ARRIVALS);
  const earlier = arrivals.length - shown.length;
  draw($("#arrivals"), [shown, earlier], () => [
    ...shown
      .toReversed()
      .map(({ name, time }) => html("li", {}, nameLink(name), html("time", { class: "muted" }, minute(time)))),
    earlier &&
      html("li", {}, html("button", { class: "link", click: showAllArrivals }, `and ${figure(earlier)} earlier`)),
  ]);
}

function whatHappened({ event, outcome, source }) {
  if (outcome === "accepted" && source !== "button" && source) return ["good", "Recognised"];
  if (outcome === "done") return ["", EVENTS[event] ?? sentence(event)];
  return OUTCOMES[outcome] ?? ["warn", `${sentence(event)}: ${outcome}`];
}

// A line, after the heading of its day if it is the day's newest.
function rows(line, index, lines) {
  const { words, figures } = plainly(line.reason);
  const measured =
    line.distance !== null &&
    `${figures || difference(line.distance)}${line.liveness_checked ? "" : " Liveness was not checked."}`;
  const row = html(
    "tr",
    {},
    muted(html("time", {}, second(line.time)), !line.clock_set && "?"),
    html("td", {}, badge(...whatHappened(line))),
    html("th", { scope: "row" }, line.name && nameLink(line.name)),
    html("td", {}, ...withCommands(words)),
    muted([SOURCES[line.source] ?? line.source, line.by].filter(Boolean).join(", by "), details(measured || figures)),
  );
  const heading = longDay(line.time);
  return index && heading === longDay(lines[index - 1].time)
    ? [row]
    : [html("tr", { class: "day" }, html("td", { colspan: 5 }, heading)), row];
}
