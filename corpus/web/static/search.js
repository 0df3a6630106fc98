// Search: build a pattern by picking, keep what was typed, and show what will be saved.

import "./lines.js";
import { busy, complain, ofThisTab, part, say } from "./page.js";

const query = document.getElementById("query");
const typed = query.elements[query.dataset.kind];

// What was typed under each tab comes back when that tab opens empty.

const fields = [...query.querySelectorAll("input:not([type=hidden]), textarea")];
const keep = () => fields.forEach(({ name, value }) => (ofThisTab[`typed ${name}`] = value));
if (!typed.value) for (const field of fields) field.value ||= ofThisTab[`typed ${field.name}`] ?? "";
keep();
query.addEventListener("input", keep);

function retype(text, caret = text.length) {
  typed.value = text;
  typed.focus();
  typed.setSelectionRange(caret, caret);
  keep();
}

// Picking

let asking;

async function offerNames({ target }) {
  if (!target.list) return;
  asking?.abort();
  const { signal } = (asking = new AbortController());
  const kind = target.list.id.replace("every-", "");
  const address = `${query.dataset.names}&${new URLSearchParams({ kind, typed: target.value })}`;
  await part(address, signal).then(
    (options) => target.list.replaceChildren(options),
    (error) => signal.aborted || complain(error),
  );
}

addEventListener("focusin", offerNames);
addEventListener("input", offerNames);

/** The pattern without its `</s>`, which must stay last. */
function split() {
  const [, body, end = ""] = typed.value.trim().match(/^(.*?)\s*(<\/s>)?$/s);
  return [body, end];
}

const join = (...pieces) => retype(pieces.filter(Boolean).join(" "));

function add(piece) {
  const [body, end] = split();
  if (piece === "<s>") join(!body.startsWith(piece) && piece, body, end);
  else if (piece === "</s>") join(body, piece);
  else join(body, piece, end);
}

const quoted = (text) => `"${text.replace(/["\\]/g, "\\$&")}"`;
// The last word, in brackets, in quotes or plain, and any repeat after it.
const LAST_WORD = /(?:\[((?:"(?:[^"\\]|\\.)*"|\[[^\]]*\]|[^"[\]])*)\]|("[^"\s]*")|([^\s"[\]()<>{}|?*+]+))([?*+]|\{[\d,]*\})?$/;

function addToLast(test) {
  const [body, end] = split();
  const last = body.match(LAST_WORD);
  if (!last) return add(`[${test}]`);
  const [, inside, regex, word, repeat = ""] = last;
  const before = word ? `word==${quoted(word)}` : regex ? `word=${regex}` : inside.trim();
  const tests = [inside?.includes("|") ? `(${before})` : before, test].filter(Boolean);
  join(`${body.slice(0, last.index)}[${tests.join(" & ")}]${repeat}`, end);
}

const TESTS = {
  flag: { "is true": "", "is false": "!" },
  number: { "is above": ">", "is at least": ">=", is: "=", "is at most": "<=", "is below": "<" },
  text: { is: "==", "is not": "!==", "matches the regular expression": "=" },
};
const condition = document.getElementById("condition");
if (condition) {
  const { column, test, value } = condition.elements;
  const type = () => column.selectedOptions[0].dataset.type;
  const offerTests = () => {
    test.replaceChildren(...Object.entries(TESTS[type()] ?? TESTS.text).map((each) => new Option(...each)));
    Object.assign(value, { type: type() === "number" ? "number" : "text", step: "any", disabled: type() === "flag" });
    value.hidden = value.disabled;
    value.setAttribute("list", `every-${column.value}`);
    document.getElementById("meaning").textContent = column.selectedOptions[0].title;
  };
  offerTests();
  column.addEventListener("change", offerTests);
  condition.addEventListener("submit", (event) => {
    event.preventDefault();
    const text = test.value === "=" ? `"${value.value.replaceAll('"', '\\"')}"` : quoted(value.value);
    const made = type() === "flag" ? test.value + column.value : column.value + test.value + (type() === "number" ? value.value : text);
    if (event.submitter?.value === "last") addToLast(made);
    else add(`[${made}]`);
  });
}

for (const list of document.querySelectorAll("[data-inserts]")) {
  list.addEventListener("change", () => {
    typed.setRangeText(list.value, typed.selectionStart, typed.selectionEnd, "end");
    retype(typed.value, typed.selectionEnd);
    list.value = "";
  });
}

// Saving

const preview = document.getElementById("preview");

document.getElementById("save")?.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  busy(form, async () => {
    preview.querySelector("div").replaceChildren(await part(`${form.action}&${new URLSearchParams(new FormData(form))}`));
    say("");
    preview.showModal();
  });
});

// Plots

/** Name the line or point under the plot, with a way to its sentence. lines.js plays it. */
function pick(mark) {
  document.querySelector(".mark.picked")?.classList.remove("picked");
  mark.classList.add("picked");
  const picked = document.getElementById("picked");
  const [button, link] = picked.children;
  const { audio, hitFrom, hitTo, reader } = mark.dataset;
  Object.assign(button.dataset, { audio, from: hitFrom, to: hitTo });
  Object.assign(link, { href: reader, textContent: mark.querySelector("title").textContent });
  button.hidden = !audio;
  picked.hidden = false;
}

addEventListener("click", ({ target }) => {
  if (target.dataset.adds) add(target.dataset.adds);
  if ("closes" in target.dataset) preview.close();
  if (target.closest(".mark")) pick(target.closest(".mark"));
});

addEventListener("keydown", ({ key, target }) => {
  if (key === "Enter" && target.matches(".mark")) target.dispatchEvent(new MouseEvent("click", { bubbles: true }));
});
