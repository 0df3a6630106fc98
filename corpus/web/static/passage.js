// The passage: what each key, button and click does.

import { choose, chosen } from "./choice.js";
import * as closeView from "./close-view.js";
import { redo, send, undo } from "./editing.js";
import { complain, hasReturned, say } from "./page.js";
import { bringIntoView, extend, isInView, pageBeyond, sentenceOf, text, wordAt, wordsIn } from "./passage-text.js";
import { isPlaying, play, preload, spanOf, stop, timedWords } from "./player.js";

const playButton = document.getElementById("play");
const NUDGE_S = 0.01;
const NEXT_PAGE_AHEAD_S = 5;

// Playing

let lastHeard = null; // a word's position

function listen(from, to, onTime = () => {}) {
  if (!text.dataset.audio) return;
  play(text, +from, +to, (time, word) => {
    const label = time === null ? "Play" : "Stop";
    if (playButton.textContent !== label) playButton.textContent = label;
    closeView.moveCursor(time);
    if (time !== null) onTime(time, word);
  });
}

function listenTo(words) {
  if (words.length) listen(...spanOf(words));
  else say("That was not spoken, so there is nothing to play.");
}

/** Plays to the end of the passage. The window follows the voice, unless the user has scrolled away from it. */
function listenFrom(word) {
  const follows = (each) => each === word || word.compareDocumentPosition(each) & Node.DOCUMENT_POSITION_FOLLOWING;
  const first = timedWords(text).find(follows);
  if (!first) return stop();
  const loadedUntil = () => spanOf(timedWords(text))[1];
  let until = loadedUntil();
  let before = first;
  listen(first.dataset.start, pageBeyond(1) ? text.dataset.duration : until, (time, sounding) => {
    if (time > until - NEXT_PAGE_AHEAD_S && pageBeyond(1)) {
      until = Infinity;
      extend(1).then(() => (until = loadedUntil()), complain);
    }
    if (!sounding || sounding === before) return;
    if (isInView(before)) bringIntoView(sounding);
    before = sounding;
    lastHeard = sounding.dataset.word ?? lastHeard;
  });
  lastHeard = first.dataset.word;
}

function listenToPhone(by) {
  const phone = closeView.stepPhone(chosen().dataset.word, by);
  if (!phone) return say(`“${chosen().textContent}” has no phones.`);
  if (phone.dataset.of !== chosen().dataset.word) choose(wordAt(phone.dataset.of));
  listen(phone.dataset.start, phone.dataset.end);
}

// Correcting. A change names its word when it is asked for, and says which value it saw when its turn comes.

function correct(word, fields) {
  const { sentence } = sentenceOf(word).dataset;
  const position = word.dataset.word;
  return send(text.dataset.correct, () => ({ sentence, word: position, ...fields(wordAt(position) ?? word) }), position);
}

function toggle(kind, holds) {
  correct(chosen(), (word) => ({ kind, seen: holds(word), value: !holds(word) }));
}

/** Moves the `edge` of a word, or of its numbered `phone`, from `at` to the time that `target` gives. */
function move({ of, edge, phone = "", at }, target) {
  return correct(wordAt(of), (word) => {
    const seen = +((phone ? closeView.phoneOf(of, phone) : word)?.dataset[edge] ?? at);
    return { kind: edge, phone, seen, value: target(seen).toFixed(6) };
  });
}

function nudge(edge, steps) {
  const word = chosen();
  if (!word.dataset.start) return say(`“${word.textContent}” was not spoken, so it has no boundaries to move.`);
  move({ of: word.dataset.word, edge, at: word.dataset[edge] }, (time) => time + steps * NUDGE_S);
}

function nudgePhone(steps) {
  const { of, phone, end } = closeView.chosenPhone(chosen().dataset.word)?.dataset ?? {};
  if (!phone) return say("Choose a phone first: click it, or press p.");
  move({ of, phone, edge: "end", at: end }, (time) => time + steps * NUDGE_S);
}

closeView.letDrag(stop, (boundary, time) => {
  const word = wordAt(boundary.of);
  if (word !== chosen()) choose(word);
  return move(boundary, () => time);
});

// Moving about

const sentences = () => [...text.querySelectorAll(".sentence:has([data-word])")];
let turning = null; // the loading of the page that a step has led to

function step(bySentence, by) {
  const units = bySentence ? sentences() : wordsIn(text);
  const unit = units[units.indexOf(bySentence ? sentenceOf(chosen()) : chosen()) + by];
  if (!unit) {
    if (pageBeyond(by)) {
      turning = extend(by).then(() => chosen() && step(bySentence, by)).catch(complain).finally(() => (turning = null));
    }
    return;
  }
  const word = bySentence ? wordsIn(unit)[0] : unit;
  if (isPlaying()) listenFrom(word);
  choose(word);
}

function zoom(steps) {
  closeView.zoomBy(steps);
  closeView.reveal(chosen().dataset.word);
}

// Keys, and the buttons that stand for them

const actions = new Map();

/**
 * Has a key, and any button with that `data-key`, call `act`. Unless `always` is set it needs a chosen word.
 * Only an action that `repeats` answers a held key or the second click of a double click.
 */
export function addAction(key, act, { always = false, repeats = false } = {}) {
  actions.set(key, { act, always, repeats });
}

function close() {
  stop();
  choose(null);
}

const start = () => chosen() ?? wordAt(lastHeard) ?? text.querySelector(".w");
const ALWAYS = { always: true };
const REPEATS = { repeats: true };

addAction(" ", () => (isPlaying() ? stop() : listenFrom(start())), ALWAYS);
addAction("h", () => wordAt(lastHeard) && (stop(), choose(wordAt(lastHeard))), ALWAYS);
addAction("n", () => (document.getElementById("numbers").ariaPressed = text.classList.toggle("numbered")), ALWAYS);
addAction("u", undo, ALWAYS);
addAction("r", redo, ALWAYS);
addAction("?", () => document.getElementById("keys").showModal(), ALWAYS);
addAction("Escape", close, ALWAYS);
addAction("ArrowRight", () => step(false, 1), { ...ALWAYS, ...REPEATS });
addAction("ArrowLeft", () => step(false, -1), REPEATS);
addAction("ArrowDown", () => step(true, 1), REPEATS);
addAction("ArrowUp", () => step(true, -1), REPEATS);
addAction("w", () => listenTo(chosen().dataset.start ? [chosen()] : []));
addAction("s", () => listenTo(timedWords(sentenceOf(chosen()))));
addAction("p", () => listenToPhone(0));
addAction(",", () => listenToPhone(-1));
addAction(".", () => listenToPhone(1));
addAction("e", () => toggle("label", (word) => word.matches(".emphatic")));
addAction("x", () => toggle("exclude", (word) => sentenceOf(word).matches(".excluded")));
addAction("[", () => nudge("start", -1));
addAction("]", () => nudge("start", 1));
addAction("{", () => nudge("end", -1));
addAction("}", () => nudge("end", 1));
addAction("<", () => nudgePhone(-1));
addAction(">", () => nudgePhone(1));
addAction("o", () => document.getElementById("tracks").classList.toggle("bare"));
addAction("+", () => zoom(1), REPEATS);
addAction("-", () => zoom(-1), REPEATS);

/** Says whether the key has an action now. One that comes while a step waits for its page follows the step. */
function press(key, isRepeat) {
  const action = actions.get(key);
  if (!action || !(action.always || chosen())) return false;
  if (isRepeat && (turning || !action.repeats)) return true;
  if (turning) turning.then(() => press(key, false));
  else action.act();
  return true;
}

const leaveButton = () => text.focus({ preventScroll: true }); // so that Space plays, and does not press it

addEventListener("keydown", (event) => {
  const { key, target } = event;
  // Many keyboards need AltGr or Option for brackets.
  const isShortcut = event.metaKey || (event.ctrlKey !== event.altKey && !"[]{}".includes(key));
  const onButton = target.closest("button");
  if (isShortcut || target.closest("input, select, textarea") || document.querySelector("dialog[open]")) return;
  if (onButton && (key === " " || key === "Enter")) {
    if (event.repeat) event.preventDefault();
  } else if (press(key, event.repeat)) {
    event.preventDefault();
    if (onButton) leaveButton();
  }
});

addEventListener("click", ({ target, detail }) => {
  const { key, word, of = word, start, end } = target.dataset;
  if (key) {
    if (detail) leaveButton();
    press(key, detail > 1);
  } else if (target.closest(".tier") && start) {
    closeView.choosePhone(target.dataset.phone ? target : null);
    listen(start, end);
    choose(wordAt(of));
  } else if (target.closest("#text") && target.matches(".w") && getSelection().isCollapsed) {
    if (start) listenFrom(target);
    else stop();
    if (word) choose(target);
  }
});

const linked = wordAt(new URL(location).searchParams.get("word"));
choose(linked, !hasReturned);
if (text.dataset.audio) {
  preload(text.dataset.audio, +(linked?.dataset.start ?? timedWords(text)[0]?.dataset.start ?? 0)).catch((error) => {
    Object.assign(document.getElementById("audio-problem"), { textContent: error.message, hidden: false });
  });
}
