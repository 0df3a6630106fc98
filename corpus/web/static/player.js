// Plays a stretch of a recording to the sample, and marks each word as it sounds.
//
// The browser never seeks in the recording itself, which in an MP3 can miss by seconds. The server cuts
// it into plain WAV pieces, and these are set end to end on the audio clock.

import { ask, complain } from "./page.js";

const RATE = 48000;
const PIECE_S = 5;
// Resampling spoils the edges of a piece, so each is fetched with a margin that is not played.
const MARGIN_S = 0.2;
const AHEAD_S = 3;
const IN_HAND_S = 1;
const LEAD_S = 0.04;
const PIECES_KEPT = 40;

const pieces = new Map();
let context;
let playing = null;

export const isPlaying = () => playing !== null;

export async function decoded(audio, start, end) {
  const bytes = await (await ask(`${audio}&start=${start}&end=${end}`)).arrayBuffer();
  const isEmpty = bytes.byteLength <= 44;
  return isEmpty ? null : new OfflineAudioContext(1, 1, RATE).decodeAudioData(bytes);
}

const pieceStart = (index) => Math.max(index * PIECE_S - MARGIN_S, 0);

function piece(audio, index) {
  const key = `${index} ${audio}`;
  if (!pieces.has(key)) {
    const loading = decoded(audio, pieceStart(index), (index + 1) * PIECE_S + MARGIN_S);
    pieces.set(key, loading);
    loading.catch(() => pieces.delete(key));
    if (pieces.size > PIECES_KEPT) pieces.delete(pieces.keys().next().value);
  }
  return pieces.get(key);
}

export const preload = (audio, time) => piece(audio, Math.floor(Math.max(time, 0) / PIECE_S));

/** `holder` has the address of its recording, and holds the words. `onTime` hears the time, or null at the end. */
export function play(holder, from, to, onTime = () => {}) {
  stop();
  context ??= new AudioContext({ sampleRate: RATE });
  context.resume();
  const session = (playing = { holder, from: Math.max(from, 0), to, onTime, sources: new Set(), marked: null });
  holder.setAttribute("aria-busy", "true");
  schedule(session).catch((error) => {
    if (playing === session) stop();
    complain(error);
  });
  follow(session);
}

export function stop() {
  if (!playing) return;
  const { holder, sources, marked, onTime } = playing;
  playing = null;
  for (const source of sources) source.stop();
  marked?.classList.remove("sounding");
  holder.removeAttribute("aria-busy");
  onTime(null);
}

const onSample = (seconds) => Math.round(seconds * RATE) / RATE;
const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

async function schedule(session) {
  let time = onSample(session.from);
  for (let index = Math.floor(time / PIECE_S); time < session.to; index++) {
    // What starts near the end of a piece waits for the next too, so that no word is broken by a gap.
    const { audio } = session.holder.dataset;
    const [buffer] = await Promise.all([piece(audio, index), preload(audio, Math.min(time + IN_HAND_S, session.to))]);
    await context.resume();
    if (playing !== session) return;
    const offset = time - pieceStart(index);
    if (!buffer || buffer.duration <= offset) break;
    // `zero` is the time on the audio clock at which the recording would have started. A late piece moves it.
    if (!(session.zero + time > context.currentTime + LEAD_S / 2)) {
      session.zero = onSample(context.currentTime + LEAD_S) - time;
      session.from = time;
    }
    const end = Math.min((index + 1) * PIECE_S, session.to);
    const source = new AudioBufferSourceNode(context, { buffer });
    source.connect(context.destination);
    source.start(session.zero + time, offset, end - time);
    source.onended = () => session.sources.delete(source);
    session.sources.add(source);
    session.holder.removeAttribute("aria-busy");
    session.ready = time = end;
    await pause(session.zero + time - AHEAD_S - context.currentTime);
  }
  if (session.zero === undefined && session.to > session.from) throw new Error("The recording ends before this word.");
  while (playing === session && heard(session) < time) await pause(0.02);
  if (playing === session) stop();
}

/** The time in the recording that is coming out of the loudspeaker. */
const heard = (session) => context.currentTime - (context.outputLatency || 0) - session.zero;

function follow(session) {
  if (playing !== session) return;
  if (session.zero !== undefined) {
    const time = Math.min(Math.max(heard(session), session.from), session.ready - 1e-4);
    const sounds = ({ dataset }) => dataset.start - 1e-4 <= time && time < +dataset.end;
    if (!session.marked?.isConnected || !sounds(session.marked)) {
      session.marked?.classList.remove("sounding");
      session.marked = Array.prototype.find.call(session.holder.getElementsByClassName("w"), sounds);
      session.marked?.classList.add("sounding");
    }
    session.onTime(time, session.marked);
  }
  requestAnimationFrame(() => follow(session));
}

export const timedWords = (holder) => [...holder.querySelectorAll(".w[data-start]")];

export function spanOf(words) {
  return [Math.min(...words.map((word) => word.dataset.start)), Math.max(...words.map((word) => word.dataset.end))];
}
