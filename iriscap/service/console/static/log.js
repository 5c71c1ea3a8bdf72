// The log, newest first. It follows new lines while it is open.

import { read } from "./api.js";
import { $, badge, html, muted, named, reporting, table, tell } from "./dom.js";
import { sentence } from "./words.js";

const PAGE = 100;
const TONES = { accepted: "good", denied: "bad", fault: "bad", refused: "warn", locked_out: "warn", no_usable_eye: "warn" };

const notice = $("#log-notice");
const filter = $("#log-filter");
let query = { last: PAGE };
let shown = "";

export function start() {
  function choose(event) {
    event.preventDefault();
    const name = filter.person.value.trim();
    query = name ? { last: PAGE, name } : { last: PAGE };
    open();
  }
  filter.addEventListener("submit", choose);
  filter.addEventListener("input", (event) => filter.person.value || choose(event));
  $("#older").addEventListener("click", () => {
    query = { ...query, last: query.last + PAGE };
    open();
  });
}

export function update() {
  if (!$("[data-page=log]").hidden) return open();
}

export function open() {
  return reporting(notice, async () => {
    const asked = query;
    const { lines } = await read("log", asked);
    tell(notice, "");
    // Rebuilding the same table would lose a selection.
    if (asked !== query || JSON.stringify(lines) === shown) return;
    shown = JSON.stringify(lines);
    $("#older").hidden = lines.length < asked.last;
    $("#unset-clock").hidden = lines.every((line) => line.clock_set);
    const rows = lines.reverse().map(row);
    $("#lines").replaceChildren(
      rows.length ? table(["Time", "Event", "Outcome", "Name", "Detail"], rows) : html("p", {}, "The log has no lines to show."),
    );
  });
}

function row(line) {
  const time = new Date(line.time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
  const measured = line.distance !== null && `Distance ${line.distance.toFixed(3)}${line.liveness_checked ? "" : ", liveness not checked"}.`;
  return html("tr", {},
    muted(html("time", {}, time), !line.clock_set && "?"),
    html("td", {}, sentence(line.event)),
    html("td", {}, badge(TONES[line.outcome] ?? "", sentence(line.outcome))),
    html("th", { scope: "row" }, line.name && named(line.name)),
    muted([line.reason, measured].filter(Boolean).join(" ")),
  );
}
