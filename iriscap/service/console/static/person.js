// One person: how they stand, their terms, and all that can be done about them.

import { call, download, read } from "./api.js";
import { $, badge, busy, draw, edits, followInto, html, onSubmit, reporting, tell, write } from "./dom.js";
import { offer } from "./enrol.js";
import { showOnly } from "./log.js";
import { follow, keepCurrent } from "./state.js";
import { count, list, moment, testVerdict, today, wait } from "./words.js";

const BARS = {
  suspended: "Suspended",
  not_yet: "Not yet",
  expired: "Lapsed",
  outside_hours: "Outside hours",
  time_unknown: "Time unknown",
  other_doors: "Not this door",
};
// These call for nothing from a keeper.
const ROUTINE = ["outside_hours", "other_doors"];

const page = $("[data-page=person]");
const form = $("#terms");
// It floats, so that it is in view wherever the button was.
const notice = $("#person-notice");
const dialog = $("#removal");
let id;
let person = null;
let freeAt = 0;
let reload;

const ACTIONS = {
  suspend: () => change("suspend", "Suspended.", "They are turned away until you resume them."),
  resume: () => change("resume", "Resumed."),
  unlock: () => change("unlock", "Unlocked."),
  replace: () => offer("replace", person.name),
  add: () => offer("add", person.name),
  log: () => showOnly(person.name),
  remove: () => confirmRemoval(person.name, notice),
  async verify() {
    tell(notice, "", "Look into the reader.", "This opens no door.");
    tell(notice, ...testVerdict(await call("verify", { name: person.name })));
  },
  async export() {
    await download("person", { name: person.name }, `${person.name} ${today()}.html`);
    tell(notice, "good", "Exported.", "The file shows their eyes and is not encrypted, so give it only to them.");
  },
};

export function start() {
  reload = keepCurrent(page, () => reporting($("#person-failure"), load));
  follow(() => !page.hidden && person && showStanding());
  for (const button of page.querySelectorAll("[data-action]")) {
    button.addEventListener("click", () => busy(page, notice, ACTIONS[button.dataset.action]));
  }
  onSubmit(form, save, notice);
  form.addEventListener("input", () => tell(notice, ""));
}

export function open(chosen) {
  id = chosen;
  person = null;
  $("#record").hidden = true;
  form.reset();
  tell(notice, "");
  tell($("#person-failure"), "");
  reload();
}

export function standingOf({ bar, wait_s }) {
  if (bar) return [ROUTINE.includes(bar.kind) ? "" : "warn", BARS[bar.kind]];
  return wait_s > 0 ? ["warn", "Locked out"] : ["good", "Welcome"];
}

async function load() {
  const asked = id;
  const { people, damaged } = await read("people", { id: asked || "none" });
  if (asked !== id) return;
  person = people[0] ?? null;
  $("#record").hidden = !person;
  if (!person)
    return tell(
      $("#person-failure"),
      "warn",
      damaged ? "This person’s record is damaged." : "This person is no longer enrolled.",
    );
  tell($("#person-failure"), "");
  freeAt = Date.now() + 1000 * person.wait_s;
  const { name, groups, consent, eyes, samples, enrolled, former_names } = person;
  followInto(form, { ...person, groups: groups.join(", "), consent: consent?.how });
  write($("h1 bdi", page), name);
  write($("#formerly"), former_names.length ? `Formerly ${former_names.join(", ")}.` : "");
  write(
    $("#eyes"),
    `${eyes === 1 ? "One eye only" : "Both eyes"}, in ${count(samples, "sample")}. Enrolled on ${moment(enrolled)}.`,
  );
  write(
    $("#consented"),
    consent ? `Recorded${consent.by && ` by ${consent.by}`} on ${moment(consent.time)}.` : "None is recorded.",
  );
  showStanding();
}

function showStanding() {
  const wait_s = (freeAt - Date.now()) / 1000;
  const why =
    person.bar?.reason ??
    (wait_s > 0 ? `Too many failures in a row. They can be verified again in ${wait(wait_s)}.` : "");
  draw($("#standing"), [standingOf({ ...person, wait_s }), why], ([standing]) => [
    badge(...standing),
    html("span", { class: "muted" }, why),
  ]);
  const unavailable = {
    suspend: person.suspended,
    resume: !person.suspended,
    unlock: wait_s <= 0,
    add: person.eyes > 1,
  };
  for (const [action, hidden] of Object.entries(unavailable)) $(`[data-action=${action}]`).hidden = hidden;
}

async function change(method, ...done) {
  await call(method, { name: person.name });
  await reload();
  tell(notice, "good", ...done);
}

// Only what was edited is sent, so that a change made elsewhere meanwhile is not undone.
async function save() {
  const details = edits(form);
  if (!Object.keys(details).length) return tell(notice, "", "Nothing has changed.");
  if ("card" in details) details.card ||= null;
  if ("groups" in details) details.groups = list(details.groups);
  const { warning } = await call("amend", { name: person.name, details });
  await reload();
  form.reset();
  tell(notice, warning ? "warn" : "good", "Saved.", warning);
}

export function confirmRemoval(name, failure) {
  const asked = $("form", dialog);
  asked.reset();
  write($("bdi", dialog), name);
  asked.onsubmit = ({ submitter }) => {
    if (submitter.value !== "remove") return;
    reporting(failure, async () => {
      await call("remove", { name, forget: asked.forget.checked });
      location.hash = "people";
      tell($("#people-notice"), "good", `Removed ${name}.`);
    });
  };
  dialog.showModal();
}
