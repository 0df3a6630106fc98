// The passage: choose a word, hear it, correct it.

import * as closeView from "./close-view.js";
import { ask, complain, part, say } from "./page.js";
import { isPlaying, play, preload, spanOf, stop, timedWords } from "./player.js";

const text = document.getElementById("text");
const playButton = document.getElementById("play");
const NUDGE_S = 0.01;

let chosen = null;
let correcting = Promise.resolve();

const wordAt = (position) => text.querySelector(`[data-word="${Number(position)}"]`);
const wordsIn = (holder) => [...holder.querySelectorAll("[data-word]")];
const sentenceOf = (word) => word.closest(".sentence");

async function choose(word, stale = false) {
  if (!word) return;
  for (const each of text.querySelectorAll(".chosen")) each.classList.remove("chosen");
  chosen = word;
  const sentence = sentenceOf(word);
  word.classList.add("chosen");
  sentence.classList.add("chosen");
  const excluded = sentence.classList.contains("excluded");
  document.getElementById("exclude").textContent = excluded ? "Include" : "Exclude";
  await closeView.show(text, sentence.dataset.sentence, stale).catch(complain);
  if (chosen !== word) return;
  closeView.point(word.dataset.word);
  bringIntoView(word);
  if (!isPlaying()) keepInAddress();
}

function keepInAddress() {
  const address = new URL(location);
  if (chosen) address.searchParams.set("word", chosen.dataset.word);
  if (address.href !== location.href) history.replaceState(null, "", address);
}

function bringIntoView(word) {
  const { top, bottom } = word.getBoundingClientRect();
  const room = document.querySelector(".dock").getBoundingClientRect().top;
  if (top < 0 || bottom > room - 8) scrollBy(0, top - room / 3);
}

// Playing

function listen(from, to, movesOn = false) {
  if (!text.dataset.audio) return;
  play(text, from, to, (time, word) => {
    const label = time === null ? "Play" : "Stop";
    if (playButton.textContent !== label) playButton.textContent = label;
    closeView.moveCursor(time);
    if (time === null) keepInAddress();
    else if (movesOn && word?.dataset.word && word !== chosen) choose(word);
  });
}

function listenFrom(word) {
  const timed = timedWords(text);
  const first = timed.find((each) => each === word || word.compareDocumentPosition(each) & Node.DOCUMENT_POSITION_FOLLOWING);
  if (first) listen(+first.dataset.start, spanOf(timed)[1], true);
}

// Correcting

/** Corrections go one at a time. Each reads its fields when its turn comes, from the text as it then is. */
function send(address, fields) {
  stop();
  const position = chosen?.dataset.word;
  correcting = correcting.then(async () => {
    try {
      say(await (await ask(address, fields(position && wordAt(position)))).text());
    } catch (error) {
      complain(error);
    }
    const fresh = await part(text.dataset.page);
    text.replaceChildren(...fresh.getElementById("text").childNodes);
    await choose(chosen && wordAt(chosen.dataset.word), true);
  }).catch(complain);
}

function correct(kind, value) {
  send(text.dataset.correct, (word) => ({
    kind,
    sentence: sentenceOf(word).dataset.sentence,
    word: word.dataset.word,
    value: value(word),
  }));
}

const nudge = (edge, seconds) => correct(edge, (word) => (+word.dataset[edge] + seconds).toFixed(6));

closeView.letDrag(stop, (position, edge, time) => {
  chosen = wordAt(position);
  correct(edge, () => time.toFixed(3));
});

// Keys, and the buttons that stand for them

function step(units, current, by) {
  const unit = units[units.indexOf(current) + by];
  const word = unit?.dataset.word ? unit : unit && wordsIn(unit)[0];
  if (word && isPlaying()) listenFrom(word);
  choose(word);
}

const sentences = () => [...text.querySelectorAll(".sentence")];

const ALWAYS = {
  " ": () => (isPlaying() ? stop() : listenFrom(chosen ?? text.querySelector(".w"))),
  ArrowRight: () => step(wordsIn(text), chosen, 1),
  n: () => document.getElementById("numbers").setAttribute("aria-pressed", text.classList.toggle("numbered")),
  u: () => send(text.dataset.undo, () => ({})),
  "?": () => document.getElementById("keys").showModal(),
  Escape: () => {
    stop();
    closeView.hide();
    for (const each of text.querySelectorAll(".chosen")) each.classList.remove("chosen");
    chosen = null;
  },
};
const ON_A_WORD = {
  ArrowLeft: () => step(wordsIn(text), chosen, -1),
  ArrowDown: () => step(sentences(), sentenceOf(chosen), 1),
  ArrowUp: () => step(sentences(), sentenceOf(chosen), -1),
  w: () => chosen.dataset.start && listen(...spanOf([chosen])),
  s: () => timedWords(sentenceOf(chosen)).length && listen(...spanOf(timedWords(sentenceOf(chosen)))),
  e: () => correct("label", (word) => !word.classList.contains("emphatic")),
  x: () => correct("exclude", (word) => !sentenceOf(word).classList.contains("excluded")),
  "[": () => nudge("start", -NUDGE_S),
  "]": () => nudge("start", NUDGE_S),
  "{": () => nudge("end", -NUDGE_S),
  "}": () => nudge("end", NUDGE_S),
  "+": () => zoom(1),
  "-": () => zoom(-1),
};
const actionOf = (key) => ALWAYS[key] ?? (chosen && ON_A_WORD[key]);

function zoom(steps) {
  closeView.zoomBy(steps);
  closeView.point(chosen.dataset.word);
}

addEventListener("keydown", (event) => {
  // Many keyboards need AltGr or Option for brackets.
  const isShortcut = event.metaKey || (event.ctrlKey !== event.altKey && !"[]{}".includes(event.key));
  const pressesButton = event.key === " " && event.target.closest("button");
  const action = actionOf(event.key);
  if (!action || isShortcut || pressesButton || document.querySelector("dialog[open]")) return;
  event.preventDefault();
  action();
});

addEventListener("click", ({ target, detail }) => {
  const { key, word, start, end } = target.dataset;
  if (key) {
    if (detail) text.focus({ preventScroll: true }); // so that Space does not press the button again
    actionOf(key)?.();
  } else if (target.closest("#tracks") && start) {
    listen(+start, +end);
    if (word) choose(wordAt(word));
  } else if (target.closest("#text") && target.matches(".w") && getSelection().isCollapsed) {
    if (start) listenFrom(target);
    else stop();
    if (word) choose(target);
  }
});

const linked = wordAt(new URL(location).searchParams.get("word"));
choose(linked);
if (text.dataset.audio) {
  preload(text.dataset.audio, +(linked?.dataset.start ?? timedWords(text)[0]?.dataset.start ?? 0)).catch((error) => {
    Object.assign(document.getElementById("audio-problem"), { textContent: error.message, hidden: false });
  });
}
