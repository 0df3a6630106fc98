// In the passage: the values of attached columns, and the mending of its text.

import { chosen } from "./choice.js";
import { send } from "./editing.js";
import { ask, complain, ofThisTab, part, say } from "./page.js";
import { sentenceOf, text, wordsIn } from "./passage-text.js";
import { addAction } from "./passage.js";

const leaveField = () => text.focus({ preventScroll: true });

// One column's values beside the words

const column = document.getElementById("column");
let turns = 0;

async function showColumn() {
  const [turn, words] = [++turns, wordsIn(text)];
  const wanted = new URLSearchParams({ column: column.value, first: words[0].dataset.word, last: words.at(-1).dataset.word });
  const values = column.value ? await (await ask(`${column.dataset.address}&${wanted}`)).json() : {};
  if (turn !== turns) return;
  for (const { dataset } of words) {
    if (dataset.word in values) dataset.value = values[dataset.word];
    else delete dataset.value;
  }
}

if (column) {
  if ([...column.options].some(({ value }) => value === ofThisTab.column)) column.value = ofThisTab.column;
  const update = () => showColumn().catch(complain);
  column.addEventListener("change", () => {
    ofThisTab.column = column.value;
    leaveField();
    update();
  });
  text.addEventListener("textchange", update);
  update();
}

// The chosen word's values. A field's first value is the one that this tab has seen.

const fields = document.getElementById("word-fields");

addAction("a", () => {
  const inputs = [...fields.querySelectorAll("input")];
  const input = inputs.find(({ name }) => name === column?.value) ?? inputs[0];
  if (!input) return say("No column is attached yet: `emphora annotate` or a task makes one.");
  input.focus();
  input.select();
});

fields.addEventListener("change", ({ target }) => {
  const { name, value, defaultValue: seen } = target;
  const { address, sentence, position } = target.closest(".columns").dataset;
  send(address, () => ({ column: name, sentence, word: position, value, seen }));
});

fields.addEventListener("keydown", ({ key, target }) => {
  if (key === "Escape") target.value = target.defaultValue;
  if (key === "Escape" || key === "Enter") leaveField();
});

// Mending

const dialog = document.getElementById("mend");
const form = dialog?.querySelector("form");
let mended = null; // { sentence, word }

function change(address, sent, doing) {
  dialog.close();
  leaveField();
  say(doing);
  text.ariaBusy = true;
  send(address, () => sent).then(() => (text.ariaBusy = null));
}

if (dialog) {
  const list = document.getElementById("mends");
  addAction("m", () => {
    const wanted = { sentence: sentenceOf(chosen()).dataset.sentence, word: chosen().dataset.word };
    // What was typed for this word and refused is still there.
    if (wanted.sentence !== mended?.sentence || wanted.word !== mended?.word) {
      form.reset();
      form.elements.text.value = chosen().textContent;
    }
    mended = wanted;
    dialog.querySelector("h2 span").textContent = chosen().textContent;
    list.replaceChildren();
    dialog.showModal();
    form.elements.text.select();
    part(list.dataset.address).then((content) => list.replaceChildren(content), complain);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    change(form.action, { ...mended, ...Object.fromEntries(new FormData(form)) }, "Aligning the sentence again…");
  });
  dialog.addEventListener("click", ({ target: { dataset } }) => {
    if ("close" in dataset) dialog.close();
    if (dataset.undo) {
      mended = null;
      change(form.action, { undo: dataset.undo }, "Taking the mend back…");
    }
  });
}
