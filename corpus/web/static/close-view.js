// The chosen sentence from close by: pitch, waveform, words and phones, with boundaries that can be dragged.

import { part } from "./page.js";
import { decoded } from "./player.js";
import WaveSurfer from "./vendor/wavesurfer-8.1.2.js";

const panel = document.getElementById("close-view");
const holder = document.getElementById("tracks");
const ZOOMS = [80, 150, 280, 500, 900]; // pixels a second
const LEAST_DRAG_PX = 2;

let zoom = 2;
let shown = null; // { id, tracks, from, to, wave }
let latest = 0;

/** Draws a sentence, unless it is drawn already and not `stale`. */
export async function show(text, id, stale) {
  const turn = ++latest;
  if (shown?.id === id && !stale) return;
  const content = await part(text.dataset.closeView.replace("/0?", `/${id}?`));
  if (turn !== latest) return;
  const scrolled = shown?.id === id ? holder.scrollLeft : 0;
  shown?.wave?.destroy();
  holder.replaceChildren(content);
  const tracks = holder.querySelector(".tracks");
  shown = { id, tracks, from: +tracks?.dataset.from, to: +tracks?.dataset.to };
  panel.hidden = false;
  if (!tracks) return;
  for (const each of tracks.querySelectorAll("[data-start]")) {
    each.style.left = percent(each.dataset.start);
    each.style.right = `calc(100% - ${percent(each.dataset.end)})`;
  }
  for (const each of tracks.querySelectorAll("[data-at]")) each.style.left = percent(each.dataset.at);
  zoomBy(0);
  holder.scrollLeft = scrolled;
  if (text.dataset.audio) drawSound(text, shown);
}

export function hide() {
  latest++;
  shown?.wave?.destroy();
  shown = null;
  panel.hidden = true;
}

const share = (time) => (time - shown.from) / (shown.to - shown.from);
const percent = (time) => `${share(time) * 100}%`;
const waveColour = () => getComputedStyle(holder).color;

async function drawSound(text, view) {
  const [pitch, container] = [".pitch", ".wave"].map((name) => view.tracks.querySelector(name));
  try {
    const buffer = await decoded(text.dataset.audio, view.from, view.to);
    if (shown !== view || !buffer) return;
    // The recording may end inside the margin.
    container.style.width = percent(view.from + buffer.duration);
    view.wave = WaveSurfer.create({
      container,
      peaks: [buffer.getChannelData(0)],
      duration: buffer.duration,
      height: "auto",
      normalize: true,
      interact: false,
      cursorWidth: 0,
      waveColor: waveColour(),
      cspNonce: text.dataset.nonce,
    });
    pitch.replaceChildren(await part(pitch.dataset.address));
  } catch (error) {
    pitch.textContent = error.message;
  }
}

export function zoomBy(steps) {
  if (!shown?.tracks) return;
  zoom = Math.min(Math.max(zoom + steps, 0), ZOOMS.length - 1);
  shown.tracks.style.width = `${Math.round((shown.to - shown.from) * ZOOMS[zoom])}px`;
}

/** Marks a word, brings it into view, and says what is known of it. */
export function point(position) {
  const about = holder.querySelector(`[data-about="${position}"]`);
  if (!about) return;
  document.getElementById("about-word").replaceChildren(about.content.cloneNode(true));
  holder.querySelector(".chosen")?.classList.remove("chosen");
  const word = holder.querySelector(`[data-word="${position}"]`);
  word?.classList.add("chosen");
  if (word) reveal(word.offsetLeft, word.offsetWidth);
}

function reveal(left, width) {
  if (left < holder.scrollLeft || left + width > holder.scrollLeft + holder.clientWidth) {
    holder.scrollLeft = left - holder.clientWidth / 5;
  }
}

export function moveCursor(time) {
  const cursor = shown?.tracks?.querySelector(".cursor");
  if (!cursor) return;
  cursor.hidden = time === null || time < shown.from || time > shown.to;
  if (cursor.hidden) return;
  cursor.style.left = percent(time);
  reveal(cursor.offsetLeft, 40);
}

/** `onDrop(position, edge, time)` hears of each boundary that was moved. */
export function letDrag(onStart, onDrop) {
  holder.addEventListener("pointerdown", (down) => {
    const handle = down.target.closest(".boundary");
    if (!handle || down.button) return;
    down.preventDefault();
    onStart();
    handle.setPointerCapture(down.pointerId);
    const { of, edge, at } = handle.dataset;
    const secondsAPixel = (shown.to - shown.from) / shown.tracks.offsetWidth;
    const timeAt = ({ clientX }) => +at + (clientX - down.clientX) * secondsAPixel;
    handle.onpointermove = (move) => (handle.style.left = percent(timeAt(move)));
    handle.onpointerup = handle.onpointercancel = (up) => {
      handle.onpointermove = handle.onpointerup = handle.onpointercancel = null;
      const moved = up.type === "pointerup" && Math.abs(up.clientX - down.clientX) >= LEAST_DRAG_PX;
      if (moved) onDrop(of, edge, timeAt(up));
      else handle.style.left = percent(at);
    };
  });
}

const recolour = () => shown?.wave?.setOptions({ waveColor: waveColour() });
addEventListener("themechange", recolour);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", recolour);
