// The list of tasks, and a task's results.

import { ofThisTab } from "./page.js";
import { play, spanOf, stop, timedWords } from "./player.js";

const author = document.getElementById("author");
if (author) {
  author.value ||= ofThisTab.author ?? "";
  author.form.addEventListener("submit", () => (ofThisTab.author = author.value.trim()));
}

addEventListener("click", ({ target }) => {
  const holder = target.closest("[data-audio]");
  if (target.matches("[data-play]")) play(holder, ...spanOf(timedWords(holder)));
  else if (target.matches(".w[data-start]")) play(holder, ...spanOf([target]));
});
addEventListener("keydown", ({ key }) => key === "Escape" && stop());
