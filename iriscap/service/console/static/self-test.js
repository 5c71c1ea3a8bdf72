// What `iriscap doctor` measures, with the fix for each failure.

import { call } from "./api.js";
import { $, badge, html, onSubmit, table, tell } from "./dom.js";
import { sentence } from "./words.js";

const VERDICTS = { ok: ["good", "OK"], warn: ["warn", "Warning"], fail: ["bad", "Failed"], skip: ["", "Skipped"] };

export function start() {
  const form = $("#tester");
  onSubmit(form, async (notice) => {
    const unattended = form.unattended.checked;
    $("#checks").replaceChildren();
    tell(notice, "", "Testing.", unattended ? "" : "Look into the reader.");
    const { ok, checks } = await call("self_test", { unattended });
    tell(notice, ok ? "good" : "bad", ok ? "The reader is in order." : "The reader needs attention.");
    $("#checks").append(table(["Result", "Check", "Measured"], checks.map(row)));
  });
}

const withCommands = (text) => text.split("`").map((part, index) => (index % 2 ? html("code", {}, part) : part));

function row({ name, verdict, measured, fix }) {
  return html("tr", {},
    html("td", {}, badge(...VERDICTS[verdict])),
    html("th", { scope: "row" }, sentence(name)),
    html("td", {}, html("p", { class: "muted" }, measured), fix && html("p", {}, html("b", {}, "Fix: "), ...withCommands(fix))),
  );
}
