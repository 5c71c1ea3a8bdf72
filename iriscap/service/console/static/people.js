// The register, and its lock-outs.

import { call, read } from "./api.js";
import { $, badge, html, muted, named, reporting, table, tell, write } from "./dom.js";
import { count, verdict, wait } from "./words.js";

const MOST_ROWS = 100;

const notice = $("#people-notice");
const dialog = $("#removal");
let everyone = [];
let readerWait = 0;
let inSite = false;

export function start(status) {
  update(status);
  $("#find").addEventListener("input", list);
  $("#lock-outs button").addEventListener("click", () => change("unlock", {}, "Unlocked everyone and the reader."));
}

export function update(status) {
  readerWait = status.wait_s;
  inSite = status.in_site;
  showLockOuts();
}

export function open() {
  tell(notice, "");
  return reporting(notice, load);
}

async function load() {
  const [{ people, damaged = [] }, status] = await Promise.all([read("people"), read("status")]);
  everyone = [
    ...damaged.map((name) => ({ name, damaged: true, wait_s: 0 })),
    ...people.map((person) => ({ ...person, freeAt: Date.now() + 1000 * person.wait_s })),
  ];
  write($("#head-count"), String(everyone.length));
  update(status);
  list();
}

function showLockOuts() {
  const waiting = everyone.filter((person) => person.freeAt > Date.now()).length;
  const waits = [
    readerWait && `The reader identifies nobody for ${wait(readerWait)}.`,
    waiting && `${waiting === 1 ? "One person" : `${waiting} people`} must wait to verify.`,
  ];
  write($("#lock-outs p"), waits.filter(Boolean).join(" ") || "Nobody is locked out.");
}

// Without case or accents, so that "zoe" finds "Zoë".
const plain = (text) => text.normalize("NFD").replace(/\p{Diacritic}/gu, "").toLowerCase().trim();

function list() {
  const found = everyone.filter((person) => plain(person.name).includes(plain($("#find").value)));
  found.sort((one, other) => other.wait_s - one.wait_s);
  const headings = ["Name", "Samples", ...(inSite ? ["Doors"] : []), "Enrolled", ""];
  const parts = found.length ? [table(headings, found.slice(0, MOST_ROWS).map(row))] : [];
  if (!everyone.length) parts.push(html("p", {}, "Nobody is enrolled yet. ", html("a", { href: "#live" }, "Enrol someone")));
  else if (!found.length) parts.push(html("p", {}, "No name holds that."));
  else if (found.length > MOST_ROWS) parts.push(html("p", {}, `And ${found.length - MOST_ROWS} more: find them by name.`));
  $("#everyone").replaceChildren(...parts);
}

function row({ name, damaged, eyes, samples, groups, card, enrolled, wait_s }) {
  const action = (label, style, click) =>
    html("button", { class: `quiet ${style}`, "aria-label": `${label} ${name}`, click }, label);
  const remove = action("Remove", "danger", () => confirmRemoval(name));
  if (damaged) {
    return html("tr", {},
      html("th", { scope: "row" }, named(name), badge("bad", "Damaged")),
      html("td", { class: "muted", colspan: inSite ? 3 : 2 }, "Never admitted. Restore a backup, or remove them."),
      html("td", {}, remove),
    );
  }
  return html("tr", {},
    html("th", { scope: "row" }, named(name), card !== null && badge("", `Card ${card}`), wait_s > 0 && badge("warn", `Waits ${wait(wait_s)}`)),
    muted(`${count(samples, "sample")} of ${count(eyes, "eye")}`),
    inSite && muted(groups.join(", ") || "Every door"),
    muted(html("time", {}, new Date(enrolled).toLocaleDateString([], { dateStyle: "medium" }))),
    html("td", {},
      wait_s > 0 && action("Unlock", "", () => change("unlock", { name }, `Unlocked ${name}.`)),
      action("Verify", "", () => verify(name)),
      remove,
    ),
  );
}

function verify(name) {
  tell(notice, "", "Look into the reader.", "This opens no door.");
  return act(async () => verdict(await call("verify", { name })));
}

function confirmRemoval(name) {
  const form = $("form", dialog);
  form.reset();
  write($("bdi", dialog), name);
  form.onsubmit = ({ submitter }) => {
    if (submitter.value === "remove") change("remove", { name, forget: form.forget.checked }, `Removed ${name}.`);
  };
  dialog.showModal();
}

function change(method, args, done) {
  return act(() => call(method, args).then(() => ["good", done]));
}

// The row that had the keyboard is rebuilt, so the result takes it.
async function act(work) {
  await reporting(notice, async () => {
    const result = await work();
    await load();
    tell(notice, ...result);
  });
  notice.focus();
}
