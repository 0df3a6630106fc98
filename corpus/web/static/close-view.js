// The chosen sentence from close by: its sound, its words, syllables and phones, and boundaries to drag.

import { part } from "./page.js";
import { text } from "./passage-text.js";
import { decoded } from "./player.js";
import { drawWave } from "./wave.js";

const panel = document.getElementById("close-view");
const holder = document.getElementById("tracks");
const ZOOMS = [100, 200, 400, 800, 1600, 3200]; // pixels a second
const LEAST_DRAG_PX = 2;
const LEAST_LENGTH_S = 0.002;
const SLACK_S = 0.25; // how far a sentence's edges may move before its sound is drawn again

let zoom = 2;
let shown = null; // { id, tracks, from, to, buffer }
let latest = Promise.resolve();
let turns = 0;
let phone = null; // { of, phone }
// The boundaries that are in the hand, or dropped and not yet stored. They outlast a redraw.
const held = new Set(); // { of, edge, phone, at, time }

/** Draws a sentence, unless it is drawn already and not `stale`. */
export function show(id, stale) {
  if (stale || latest.id !== id) {
    const drawing = (latest = Object.assign(draw(id, ++turns), { id }));
    drawing.catch(() => delete drawing.id);
  }
  return latest;
}

async function draw(id, turn) {
  const content = await part(text.dataset.closeView.replace("/0?", `/${id}?`));
  if (turn !== turns) return latest;
  const tracks = content.querySelector(".tracks");
  const [from, to] = [+tracks?.dataset.from, +tracks?.dataset.to];
  panel.hidden = false;
  if (shown?.id === id && Math.abs(from - shown.from) < SLACK_S && Math.abs(to - shown.to) < SLACK_S) {
    for (const name of [".facts-of-words", ".tiers"]) holder.querySelector(name).replaceWith(content.querySelector(name));
  } else {
    const scrolled = shown?.id === id ? holder.scrollLeft : 0;
    holder.replaceChildren(content);
    shown = { id, tracks, from, to };
    zoomBy(0);
    holder.scrollLeft = scrolled;
    if (tracks?.querySelector(".sound")) drawSound(shown);
  }
  for (const each of holder.querySelectorAll(".tier [data-start]")) {
    each.style.left = percent(each.dataset.start);
    each.style.right = `calc(100% - ${percent(each.dataset.end)})`;
  }
  placeBoundaries();
}

export function hide() {
  turns++;
  latest = Promise.resolve();
  shown = phone = null;
  panel.hidden = true;
}

const percent = (time) => `${((time - shown.from) / (shown.to - shown.from)) * 100}%`;

// The sound

async function drawSound(view) {
  const [overlay, problem] = [".overlay", ".sound .problem"].map((name) => view.tracks.querySelector(name));
  try {
    view.buffer = await decoded(text.dataset.audio, view.from, view.to);
    if (shown !== view) return;
    redrawWave();
    overlay.replaceChildren(await part(overlay.dataset.address));
  } catch (error) {
    Object.assign(problem, { textContent: error.message, hidden: false });
  }
}

/** Only what is in view is drawn, since a canvas cannot be as wide as a long sentence. */
function redrawWave() {
  if (!shown?.buffer) return;
  const secondsAPixel = (shown.to - shown.from) / shown.tracks.offsetWidth;
  const canvas = shown.tracks.querySelector("canvas");
  canvas.style.width = `${holder.clientWidth}px`;
  drawWave(canvas, shown.buffer, holder.scrollLeft * secondsAPixel, holder.clientWidth * secondsAPixel);
}

holder.addEventListener("scroll", redrawWave);
new ResizeObserver(redrawWave).observe(holder);
addEventListener("themechange", redrawWave);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redrawWave);

export function zoomBy(steps) {
  if (!shown?.tracks) return;
  zoom = Math.min(Math.max(zoom + steps, 0), ZOOMS.length - 1);
  shown.tracks.style.width = `${Math.round((shown.to - shown.from) * ZOOMS[zoom])}px`;
  redrawWave();
}

export function moveCursor(time) {
  const cursor = shown?.tracks?.querySelector(".cursor");
  if (!cursor) return;
  cursor.hidden = time === null || time < shown.from || time > shown.to;
  if (cursor.hidden) return;
  cursor.style.left = percent(time);
  scrollTo(cursor.offsetLeft, 1);
}

// The chosen word and phone

export const phoneOf = (position, number) => holder.querySelector(`.tier [data-of="${position}"][data-phone="${number}"]`);
export const chosenPhone = (position) => (phone?.of === position ? phoneOf(position, phone.phone) : null);

export function choosePhone(element) {
  phone = element && { ...element.dataset };
  holder.querySelector(".phones .chosen")?.classList.remove("chosen");
  element?.classList.add("chosen");
}

/** Chooses and returns the phone `by` places from the chosen one, or else the word's first. */
export function stepPhone(position, by) {
  const phones = [...holder.querySelectorAll(".tier [data-phone]")];
  const from = chosenPhone(position);
  const next = from ? (phones[phones.indexOf(from) + by] ?? from) : phoneOf(position, 1);
  choosePhone(next);
  return next;
}

/** Marks a word, and fills the panel with what is known of it. */
export function point(position) {
  if (!shown || !holder.querySelector(`[data-about="${position}"]`)) return;
  for (const [place, name] of [["about-word", "about"], ["word-fields", "fields"]]) {
    const { content } = holder.querySelector(`[data-${name}="${position}"]`);
    document.getElementById(place).replaceChildren(content.cloneNode(true));
  }
  holder.querySelector(".words .chosen")?.classList.remove("chosen");
  holder.querySelector(`[data-word="${position}"]`)?.classList.add("chosen");
  choosePhone(chosenPhone(position));
}

export function reveal(position) {
  const word = holder.querySelector(`[data-word="${position}"]`);
  if (word && !held.size) scrollTo(word.offsetLeft, word.offsetWidth);
}

function scrollTo(left, width) {
  if (left < holder.scrollLeft || left + width > holder.scrollLeft + holder.clientWidth) {
    holder.scrollLeft = left - holder.clientWidth / 5;
  }
}

// Boundaries

const inHand = ({ of, edge, phone }) => [...held].findLast((each) => each.of === of && each.edge === edge && each.phone === phone);

function placeBoundaries() {
  for (const handle of holder.querySelectorAll(".boundary")) {
    const moving = inHand(handle.dataset);
    handle.style.left = percent(moving?.time ?? handle.dataset.at);
    handle.classList.toggle("held", Boolean(moving));
  }
}

/** A boundary between two phones stays between their other edges. */
function withinPhones({ of, phone }, time) {
  const [before, after] = phone ? [phoneOf(of, phone), phoneOf(of, +phone + 1)] : [];
  if (!before || !after) return time;
  const edge = (number, drawn) => inHand({ of, edge: "end", phone: String(number) })?.time ?? +drawn;
  const [least, most] = [edge(phone - 1, before.dataset.start), edge(+phone + 1, after.dataset.end)];
  return Math.min(Math.max(time, least + LEAST_LENGTH_S), most - LEAST_LENGTH_S);
}

/** `onDrop(boundary, time)` stores a move. Once its promise settles, the boundary is drawn where the corpus has it. */
export function letDrag(onStart, onDrop) {
  holder.addEventListener("pointerdown", (down) => {
    const handle = down.target.closest(".boundary");
    if (!handle || down.button) return;
    down.preventDefault();
    onStart();
    holder.setPointerCapture(down.pointerId); // the handle itself may be redrawn during the drag
    const from = inHand(handle.dataset)?.time ?? +handle.dataset.at;
    const boundary = { ...handle.dataset, time: from };
    const secondsAPixel = (shown.to - shown.from) / shown.tracks.offsetWidth;
    const along = ({ clientX }) => clientX + holder.scrollLeft;
    const grabbed = along(down);
    held.add(boundary);
    holder.onpointermove = (move) => {
      boundary.time = withinPhones(boundary, from + (along(move) - grabbed) * secondsAPixel);
      if (shown) placeBoundaries();
    };
    holder.onpointerup = holder.onpointercancel = async (up) => {
      const moved = shown && up.type === "pointerup" && Math.abs(along(up) - grabbed) >= LEAST_DRAG_PX;
      if (moved) holder.onpointermove(up);
      holder.onpointermove = holder.onpointerup = holder.onpointercancel = null;
      if (moved) await onDrop(boundary, +boundary.time.toFixed(3));
      held.delete(boundary);
      if (shown) placeBoundaries();
    };
  });
}
