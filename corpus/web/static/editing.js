// Sends this tab's changes one at a time, and keeps those that it can undo and redo in this passage.

import { show } from "./choice.js";
import { ask, complain, ofThisTab, say } from "./page.js";
import { refresh, text } from "./passage-text.js";
import { stop } from "./player.js";

const STEPS_KEPT = 500;

// A step holds the ids of the corrections that it `made`, and of those that it took back (`undone`).
// A mend or an attached value holds its `address` instead, with the fields to post there to `undo` and `redo` it.
// The address has the token, so that the ids of another corpus at the same port are never used.
const steps = JSON.parse(ofThisTab[text.dataset.page] ?? null) ?? { undo: [], redo: [] };
const refusals = new Map(); // counts, by subject
let queue = Promise.resolve();

function remember() {
  for (const name in steps) document.getElementById(name).ariaDisabled = !steps[name].length;
  ofThisTab[text.dataset.page] = JSON.stringify(steps);
}

/** Runs a write after all earlier ones, and then shows the corpus as it is, whether or not the write held. */
function inTurn(write, onRefusal) {
  stop();
  queue = queue.then(async () => {
    const failure = await write().catch((error) => error);
    try {
      await refresh();
      await show(true);
      if (failure) {
        onRefusal(); // The server is there, so it refused.
        say(`${failure.message.replace(/^./, (first) => first.toUpperCase()).replace(/\.?$/, ".")} The page is up to date.`, true);
      }
    } catch (error) {
      complain(failure ?? error);
    }
    remember();
  });
  return queue;
}

async function post(address, fields) {
  const { message, made = [], undone = [], undo } = await (await ask(address, fields)).json();
  say(message);
  return { made, undone, ...(undo && { address, undo, redo: fields }) };
}

/**
 * Posts a change, whose answer is JSON with a `message`. `fields` is called when its turn comes, so that it
 * reads the text as earlier changes left it. It is dropped if a change of the same `subject` is refused while
 * it waits, since it was asked for on the same false view. The promise settles once the page shows the outcome.
 */
export function send(address, fields, subject) {
  const refusedBefore = refusals.get(subject);
  return inTurn(
    async () => {
      if (refusals.get(subject) !== refusedBefore) return;
      const step = await post(address, fields());
      // Undo must never pass over a change to reach an older one.
      const isReversible = step.address || step.made.length || step.undone.length;
      steps.undo = isReversible ? [...steps.undo, step].slice(-STEPS_KEPT) : [];
      steps.redo = [];
    },
    () => subject && refusals.set(subject, (refusals.get(subject) ?? 0) + 1),
  );
}

/** Reverses the last step of one list, and puts the reversal on the other. */
function reverse(from, to) {
  return inTurn(
    async () => {
      const step = steps[from].at(-1);
      if (!step) return say(`This tab has nothing to ${from} in this passage.`);
      if (step.address) {
        const outcome = await post(step.address, step[from]);
        steps[from].pop();
        return void steps[to].push(from === "redo" ? outcome : step);
      }
      const fields = (ids) => ids.map((id) => ["correction", id]);
      const reversal = await (step.made.length
        ? post(text.dataset.undo, fields(step.made))
        : post(text.dataset.redo, fields(step.undone)));
      steps[from].pop();
      // What is made again has new ids.
      for (const each of steps[from]) each.made = each.made.map((id) => reversal.made[step.undone.indexOf(id)] ?? id);
      steps[to].push(reversal);
    },
    () => steps[from].pop(),
  );
}

export const undo = () => reverse("undo", "redo");
export const redo = () => reverse("redo", "undo");

remember();
