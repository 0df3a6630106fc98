// Answering a task: one sentence at a time, by keyboard. Each button stands for a key.

import { ask, complain, say } from "./page.js";
import { isPlaying, play, spanOf, stop, timedWords } from "./player.js";

const MARGIN_S = 0.1;

const sheet = document.getElementById("sheet");
const { address } = sheet.dataset;
let item, words, chosen, isChanged;
let isBusy = false;

const isOfWords = () => item.dataset.unit === "word";
const marked = () => words.filter((word) => word.dataset.mark);

function begin() {
  item = document.getElementById("item");
  words = isOfWords() ? [...item.querySelectorAll(".asked")] : [];
  chosen = words[0];
  isChanged = false;
  const here = new URL(location);
  if (item.dataset.number) here.searchParams.set("number", item.dataset.number);
  else here.searchParams.delete("number");
  history.replaceState(history.state, "", here);
  draw();
}

function draw() {
  for (const word of words) word.classList.toggle("chosen", word === chosen);
  const value = isOfWords() ? chosen.dataset.mark : item.dataset.value;
  for (const button of item.querySelectorAll("[data-choice]")) button.ariaPressed = button.dataset.choice === value;
  const save = item.querySelector('[data-key="Enter"]');
  if (isOfWords()) save.textContent = marked().length ? `Save ${marked().length} marked` : "Nothing to mark";
}

function playSentence() {
  if (!item.dataset.audio) return;
  const [start, end] = spanOf(timedWords(item));
  play(item, start - MARGIN_S, end + MARGIN_S);
}

const playWord = () => chosen && play(item, ...spanOf([chosen]));

function choose(step) {
  chosen = words[words.indexOf(chosen) + step] ?? chosen;
}

function give(value) {
  if (!isOfWords()) item.dataset.value = value;
  else if (chosen.dataset.mark === value) delete chosen.dataset.mark;
  else chosen.dataset.mark = value;
  isChanged = true;
}

async function load(number, fields) {
  const template = document.createElement("template");
  template.innerHTML = await (await ask(number ? `${address}&number=${number}` : address, fields)).text();
  return template.content;
}

function show(content) {
  stop();
  sheet.replaceChildren(content);
  begin();
}

/** Keys do nothing meanwhile, so that none can land on a sentence that has not been seen. */
async function turn(work) {
  isBusy = sheet.ariaBusy = true;
  await work().catch(complain);
  isBusy = false;
  sheet.ariaBusy = null;
}

async function go(number) {
  if (isChanged) say(`Your changes to sentence ${item.dataset.number} were not saved.`);
  show(await load(number));
  playSentence();
}

async function save() {
  const { number, seen, value } = item.dataset;
  if (!isOfWords() && !value) throw new Error("Choose an answer first.");
  const marks = Object.fromEntries(marked().map(({ dataset }) => [dataset.word, dataset.mark]));
  try {
    show(await load(number, { ...marks, seen, value }));
  } catch (error) {
    // The marks stay, to be saved again, unless the sentence or its answer has changed elsewhere.
    const fresh = await load(number).catch(() => null);
    if (fresh && fresh.getElementById("item").dataset.seen !== seen) show(fresh);
    throw error;
  }
  say("");
  playSentence();
}

const KEYS = {
  " ": () => (isPlaying() ? stop() : playSentence()),
  w: playWord,
  Escape: stop,
  ArrowLeft: () => choose(-1),
  ArrowRight: () => choose(1),
  ArrowUp: () => item.dataset.earlier && turn(() => go(item.dataset.earlier)),
  ArrowDown: () => item.dataset.number && turn(() => go(item.dataset.later)),
  Enter: () => item.dataset.seen && turn(save),
};

function actionOf(key) {
  const choice = [...item.querySelectorAll("[data-choice]")].find(({ dataset }) => dataset.key === key);
  return choice ? () => give(choice.dataset.choice) : KEYS[key];
}

function act(action) {
  if (isBusy) return;
  action();
  draw();
}

addEventListener("keydown", (event) => {
  const { key, target } = event;
  const action = actionOf(key);
  const isOwnKey = target.matches("a, button") && (key === "Enter" || key === " ");
  if (!action || isOwnKey || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (!event.repeat || key === "ArrowLeft" || key === "ArrowRight") act(action);
});

sheet.addEventListener("click", ({ target, detail }) => {
  const button = target.closest("[data-key]");
  // A button that was clicked gives the keys back, and the second click of a pair is not another answer.
  if (button && detail) button.blur();
  if (button && !(detail > 1 && button.dataset.key === "Enter")) act(actionOf(button.dataset.key));
  if (!target.matches(".w[data-start]")) return;
  act(() => {
    if (words.includes(target)) chosen = target;
    play(item, ...spanOf([target]));
  });
});

addEventListener("beforeunload", (event) => isChanged && event.preventDefault());
begin();
