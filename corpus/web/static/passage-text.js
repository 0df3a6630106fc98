// The passage's text: the pages of it that are loaded, and their words.

import { part } from "./page.js";

export const text = document.getElementById("text");
const PAGES_KEPT = 2;

export const wordAt = (position) => text.querySelector(`[data-word="${Number(position)}"]`);
export const wordsIn = (holder) => [...holder.querySelectorAll("[data-word]")];
export const sentenceOf = (word) => word.closest(".sentence");

let loading = Promise.resolve();

/** Loads go one at a time, so that an older answer never replaces a newer one. */
function inTurn(load) {
  const done = loading.then(load).then(() => text.dispatchEvent(new Event("textchange")));
  loading = done.catch(() => {});
  return done;
}

const fetchPage = (number) => part(`${text.dataset.page}&page=${number}`);

/** Brings the loaded pages up to date. */
export const refresh = () =>
  inTurn(() =>
    Promise.all(
      [...text.children].map(async (page) => {
        page.replaceWith((await fetchPage(page.dataset.number)).querySelector("#text > .page"));
      }),
    ),
  );

/** The number of the page after (1) or before (-1) those that are loaded, or 0 if there is none. */
export function pageBeyond(side) {
  const number = +(side > 0 ? text.lastElementChild : text.firstElementChild).dataset.number + side;
  return number <= text.dataset.pages ? number : 0;
}

/** Adds the page after (1) or before (-1), and lets the farthest one go. */
export function extend(side) {
  const number = pageBeyond(side);
  return inTurn(async () => {
    if (!number || number !== pageBeyond(side)) return;
    const fresh = await fetchPage(number);
    const kept = side > 0 ? text.lastElementChild : text.firstElementChild;
    const { top } = kept.getBoundingClientRect();
    text[side > 0 ? "append" : "prepend"](fresh.querySelector("#text > .page"));
    if (text.children.length > PAGES_KEPT) (side > 0 ? text.firstElementChild : text.lastElementChild).remove();
    scrollBy(0, kept.getBoundingClientRect().top - top);
    document.querySelector(".pager").replaceWith(fresh.querySelector(".pager"));
  });
}

/** The stretch of the window between the bars at its top and bottom. */
function room() {
  const [bar, dock] = [".toolbar", ".dock"].map((name) => document.querySelector(name).getBoundingClientRect());
  return { top: bar.height, bottom: dock.top };
}

export function isInView(word) {
  const { top, bottom } = word.getBoundingClientRect();
  return top >= room().top && bottom <= room().bottom - 8;
}

export function bringIntoView(word) {
  const { top, bottom } = room();
  if (!isInView(word)) scrollBy(0, word.getBoundingClientRect().top - top - (bottom - top) / 3);
}
