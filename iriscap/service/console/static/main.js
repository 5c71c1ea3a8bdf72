// Signing in, and choosing the page. Each part may export `start`, and a page `open`.

import { signIn, signOut, standing } from "./api.js";
import * as backup from "./backup.js";
import { $, onSubmit, reporting, tell, write } from "./dom.js";
import * as enrol from "./enrol.js";
import * as header from "./header.js";
import * as live from "./live.js";
import * as log from "./log.js";
import * as people from "./people.js";
import * as person from "./person.js";
import * as selfTest from "./self-test.js";
import * as settings from "./settings.js";
import * as simulator from "./simulator.js";
import { follow, listen, sleep } from "./state.js";

const PAGES = { live, people, person, log, "self-test": selfTest, settings };
const PARTS = [...Object.values(PAGES), backup, enrol, simulator];

// The address holds a person's id and never their name, which would stay in the browser's history.
function showPage() {
  const [asked, id] = location.hash.slice(1).split("/");
  const chosen = Object.hasOwn(PAGES, asked) ? asked : "live";
  for (const name of Object.keys(PAGES)) $(`[data-page=${name}]`).hidden = name !== chosen;
  const tab = $(`nav [href="#${chosen === "person" ? "people" : chosen}"]`);
  for (const link of tab.parentNode.children) link.ariaCurrent = link === tab ? "page" : null;
  document.title = `${tab.textContent} · iriscap`;
  scrollTo(0, 0);
  PAGES[chosen].open?.(id);
}

async function enter(name) {
  $("#entrance").remove();
  $("#console").hidden = false;
  write($("#you"), name);
  $("#sign-out").addEventListener("click", signOut);
  header.start();
  const heard = new Promise((resolve) => follow(({ status }) => status && resolve(status)));
  listen();
  const status = await heard;
  for (const part of PARTS) part.start(status);
  addEventListener("hashchange", showPage);
  showPage();
}

function askToSignIn({ locked, asks_name, why }) {
  const form = $("#sign-in");
  sessionStorage.clear();
  $(locked ? "#locked" : "#sign-in").hidden = false;
  $("#own-name").hidden = !asks_name;
  tell(notice, "warn", "", why);
  (asks_name ? form.username : form.password).focus();
  onSubmit(
    form,
    async () => {
      form.password.select();
      await signIn(form.username.value, form.password.value);
      enter((await standing()).name);
    },
    notice,
  );
}

const notice = $("#entrance .notice");
let session;
while (!(await reporting(notice, async () => (session = await standing())))) {
  $("#entrance").hidden = false;
  await sleep(2000);
}
if (session.signed_in) {
  enter(session.name);
} else {
  $("#entrance").hidden = false;
  askToSignIn(session);
}
