// The chosen word, which keys and buttons act on. Only the user changes it: playback never does.

import * as closeView from "./close-view.js";
import { complain } from "./page.js";
import { bringIntoView, sentenceOf, text, wordAt } from "./passage-text.js";

let position = null;

/** The chosen word's element in the text, or null. */
export const chosen = () => wordAt(position);

/** Chooses a word, or with null none. */
export async function choose(word, scrolls = true) {
  position = word?.dataset.word ?? null;
  if (!word) return show();
  const address = new URL(location);
  address.searchParams.delete("page");
  address.searchParams.set("word", position);
  if (address.href !== location.href) history.replaceState(history.state, "", address);
  await show();
  if (position === word.dataset.word && chosen()) {
    closeView.reveal(position);
    if (scrolls) bringIntoView(chosen());
  }
}

/** Marks the choice in the text and in the panel. `stale` says that the panel must be read again. */
export async function show(stale = false) {
  const word = mark();
  if (!word) return closeView.hide();
  await closeView.show(sentenceOf(word).dataset.sentence, stale).catch(complain);
  closeView.point(position);
}

function mark() {
  for (const each of text.querySelectorAll(".chosen")) each.classList.remove("chosen");
  const word = chosen();
  if (!word) return (position = null);
  word.classList.add("chosen");
  sentenceOf(word).classList.add("chosen");
  document.getElementById("exclude").textContent = sentenceOf(word).matches(".excluded") ? "Include" : "Exclude";
  return word;
}

text.addEventListener("textchange", () => mark() || closeView.hide());
