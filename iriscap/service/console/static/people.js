// The list of people. The reader searches it, so that the page holds only the rows that it shows.

import { call, read } from "./api.js";
import { $, badge, busy, draw, html, muted, named, reporting, table, tell, write } from "./dom.js";
import { offer } from "./enrol.js";
import { confirmRemoval, standingOf } from "./person.js";
import { keepCurrent } from "./state.js";
import { count, day, figure } from "./words.js";

const PAGE = 50;

const page = $("[data-page=people]");
const notice = $("#people-notice");
const filter = $("#people-filter");
let first = PAGE;
let reload;

export function start() {
  reload = keepCurrent(page, () => reporting($("#people-failure"), load));
  filter.addEventListener("submit", (event) => event.preventDefault());
  filter.addEventListener("input", () => {
    tell(notice, "");
    showFirst(PAGE);
  });
  $("#more-people").addEventListener("click", () => showFirst(first + PAGE));
  $("#newcomer").addEventListener("click", () => offer("new"));
  $("#lock-outs button").addEventListener("click", () =>
    busy($("#lock-outs"), notice, async () => {
      await call("unlock");
      tell(notice, "good", "Everyone is unlocked.");
    }),
  );
}

export const open = () => reload();

function showFirst(number) {
  first = number;
  reload();
}

async function load() {
  const query = { search: filter.search.value.trim(), only: filter.only.value, first };
  const { people, damaged = [], counts } = await read("people", query);
  tell($("#people-failure"), "");
  const some = counts.found < counts.enrolled ? `${figure(counts.found)} of ` : "";
  write($("#head-count"), some + figure(counts.enrolled));
  const waiting = count(counts.locked_out, "person is", "people are");
  $("#lock-outs").hidden = !counts.locked_out;
  write($("#lock-outs p"), `${waiting} locked out, after too many failures in a row.`);
  $("#more-people").hidden = counts.found <= first;
  const rows = people.map((person) => ({ ...person, standing: standingOf(person), wait_s: null }));
  draw($("#everyone"), [rows, damaged, counts.enrolled], () => {
    if (!counts.found) return [html("p", {}, counts.enrolled ? "Nobody fits that." : "Nobody is enrolled yet.")];
    return [table(["Name", "Now", "May come in", "Enrolled"], [...damaged.map(damagedRow), ...rows.map(row)])];
  });
}

function row({ id, name, member_number, standing, eyes, hours, valid_from, valid_until, groups, enrolled }) {
  const terms = [
    hours,
    valid_from && `from ${valid_from}`,
    valid_until && `until ${valid_until}`,
    groups.length && `at ${groups.join(", ")}`,
  ];
  return html(
    "tr",
    { class: "linked" },
    html(
      "th",
      { scope: "row" },
      html("a", { href: `#person/${id}` }, named(name)),
      member_number && html("small", { class: "muted" }, member_number),
    ),
    html("td", {}, badge(...standing), eyes === 1 && badge("", "One eye")),
    muted(terms.filter(Boolean).join(", ") || "Any time"),
    muted(html("time", {}, day(enrolled))),
  );
}

function damagedRow(name) {
  const remove = html(
    "button",
    { class: "quiet danger changes", "aria-label": `Remove ${name}`, click: () => confirmRemoval(name, notice) },
    "Remove",
  );
  return html(
    "tr",
    {},
    html("th", { scope: "row" }, named(name)),
    html("td", {}, badge("bad", "Damaged")),
    muted("Never. Restore a backup, or remove them."),
    html("td", {}, remove),
  );
}
