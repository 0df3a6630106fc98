// The list of tasks, and a task's results.

import { play, spanOf, stop, timedWords } from "./player.js";

const author = document.getElementById("author");
if (author) {
  author.value ||= localStorage.author ?? "";
  author.form.addEventListener("submit", () => (localStorage.author = author.value.trim()));
}

// Choosing sentences may take some seconds, and a second click would choose them again.
const buttons = document.querySelectorAll("form[data-once] button");
for (const button of buttons) button.form.addEventListener("submit", () => (button.disabled = true));
addEventListener("pageshow", () => buttons.forEach((button) => (button.disabled = false)));

addEventListener("click", ({ target }) => {
  const holder = target.closest("[data-audio]");
  if (target.matches("[data-play]")) play(holder, ...spanOf(timedWords(holder)));
  else if (target.matches(".w[data-start]")) play(holder, ...spanOf([target]));
});
addEventListener("keydown", ({ key }) => key === "Escape" && stop());
