// The page asks the reader for things only while someone looks at it. A forgotten tab thus lets the LEDs
// rest and its session expire.

const FORGOTTEN_MS = 10 * 60 * 1000;

let touchedAt = Date.now();
for (const event of ["pointerdown", "pointermove", "keydown", "wheel", "focus"]) {
  addEventListener(event, () => (touchedAt = Date.now()), { passive: true });
}

export const isWatched = () => !document.hidden && Date.now() - touchedAt < FORGOTTEN_MS;

// Never starts a turn before the last has ended, so that a slow reader gets no queue.
export async function repeat(pauseMs, turn) {
  for (;;) {
    await turn().catch(reportError);
    await new Promise((resume) => setTimeout(resume, pauseMs));
  }
}
