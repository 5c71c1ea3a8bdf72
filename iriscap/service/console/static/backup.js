// Making a backup, and restoring one.

import { Failure, download, restore } from "./api.js";
import { $, onSubmit, tell } from "./dom.js";
import { follow, state } from "./state.js";
import { count, moment, today } from "./words.js";

export function start() {
  const [making, restoring] = [$("#backup"), $("#restore")];
  onSubmit(making, async (notice) => {
    if (making.passphrase.value !== making.again.value) throw new Failure("The two passphrases differ.");
    tell(notice, "", "Backing up.", "The door goes on working.");
    await download("backup", { passphrase: making.passphrase.value }, `iriscap ${today()}.backup`);
    making.reset();
    tell(notice, "good", "The backup is in your downloads.", "Keep it, and its passphrase, away from the reader.");
  });
  onSubmit(restoring, async (notice) => {
    tell(notice, "", "Restoring.");
    const restored = await restore(restoring.file.files[0], restoring.passphrase.value);
    const { people, already_here, skipped, removed, without_card, suspended, notices } = restored;
    restoring.reset();
    const remarks = [
      ...Object.entries(skipped).map(([name, why]) => `Left out ${name}: ${why}.`),
      ...removed.map((name) => `Removed ${name}, as the backup records.`),
      ...without_card.map((name) => `${name} has no card, since someone else now has its number.`),
      ...Object.entries(suspended).map(([name, why]) => `Suspended ${name}. ${why}`),
      ...notices,
    ];
    const here = already_here.length ? [`${count(already_here.length, "was", "were")} here already.`] : [];
    tell(
      notice,
      remarks.length ? "warn" : "good",
      `Restored ${count(people.length, "person", "people")}.`,
      [...here, ...remarks].join(" "),
    );
  });
  show(state);
  follow(show);
}

function show({ status: { records, people, transfer = null } }) {
  const { last_backup, changed_since_backup } = records ?? {};
  const headline = last_backup ? `The last was made on ${moment(last_backup)}.` : "No backup has been made.";
  if (!last_backup) tell($("#last-backup"), people ? "warn" : "", headline);
  else if (changed_since_backup) tell($("#last-backup"), "warn", headline, "People have changed since.");
  else tell($("#last-backup"), "good", headline);
  for (const bar of document.querySelectorAll("progress")) {
    bar.hidden = transfer === null || !bar.closest("form").ariaBusy;
    bar.value = transfer ?? 0;
  }
}
