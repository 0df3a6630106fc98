// The list of corrections: undo and redo them in place.

import { ask, busy, part, say } from "./page.js";

/** Reads the listed rows again. Each keeps its place, so that no other row's button comes under the pointer. */
async function update(list, made) {
  const ids = [...made, ...[...list.querySelectorAll("[data-correction]")].map((row) => row.dataset.correction)];
  list.replaceChildren(await part(`${list.dataset.rows}&${new URLSearchParams(ids.map((id) => ["correction", id]))}`));
}

addEventListener("click", ({ target, detail }) => {
  const list = target.closest("#corrections");
  if (!list || !target.dataset.action || detail > 1) return;
  busy(list, async () => {
    const { correction } = target.closest("tr").dataset;
    let answer = {};
    try {
      answer = await (await ask(list.dataset[target.dataset.action], { correction })).json();
      say(answer.message);
    } finally {
      await update(list, answer.made ?? []); // also after a refusal, which shows that the list is stale
    }
  });
});
