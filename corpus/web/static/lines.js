// Concordances and comparisons: each line plays by itself.

import { play, spanOf, stop, timedWords } from "./player.js";

addEventListener("click", ({ target }) => {
  const line = target.closest("[data-audio]");
  if (!line || !getSelection().isCollapsed) return;
  const { from, to, start } = (target.closest("[data-from]") ?? target).dataset;
  if (from) play(line, +from, +to);
  else if (start) play(line, +start, spanOf(timedWords(line))[1]);
});

addEventListener("keydown", (event) => {
  if (event.key === "Escape") stop();
  const line = event.target.closest("[data-audio]");
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!line || !step) return;
  event.preventDefault();
  const lines = [...document.querySelectorAll("[data-audio]:has(button)")];
  const column = [...line.querySelectorAll("button")].indexOf(event.target);
  const button = lines[lines.indexOf(line) + step]?.querySelectorAll("button")[Math.max(column, 0)];
  button?.focus();
  button?.click();
});
