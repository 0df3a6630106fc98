// What every page does: ask the server, say what happened, and fill in its slower parts.

const message = document.getElementById("message");
let fading;

export function say(text, isProblem = false) {
  clearTimeout(fading);
  Object.assign(message, { textContent: text, hidden: !text, className: isProblem ? "problem" : "" });
  fading = setTimeout(() => (message.hidden = true), isProblem ? 12000 : 3000);
}

export const complain = (error) => say(error.message, true);

/** A response, or an error in the server's own words. `fields` makes it a POST. */
export async function ask(address, fields) {
  const sent = fields && { method: "POST", body: new URLSearchParams(fields) };
  const response = await fetch(address, { headers: { Accept: "text/plain" }, ...sent }).catch(() => {
    throw new Error("The explorer does not answer. Is `emphora serve` still running?");
  });
  if (response.ok) return response;
  if (response.status === 403) throw new Error("The explorer was restarted. Open the new address that it printed.");
  throw new Error(response.status < 500 ? await response.text() : "The explorer failed: see its terminal.");
}

/** HTML that the server's templates made. */
export async function part(address) {
  const template = document.createElement("template");
  template.innerHTML = await (await ask(address)).text();
  return template.content;
}

for (const place of document.querySelectorAll("[data-load]")) {
  part(place.dataset.load).then(
    (content) => place.replaceChildren(content),
    (error) => (place.textContent = error.message),
  );
}

for (const form of document.querySelectorAll("form[data-send-on-change]")) {
  form.addEventListener("change", () => form.requestSubmit());
}

addEventListener("keydown", ({ key, ctrlKey, metaKey, target }) => {
  if (key === "Enter" && (ctrlKey || metaKey)) target.form?.requestSubmit();
});

document.getElementById("theme").addEventListener("click", () => {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
  dispatchEvent(new Event("themechange"));
  localStorage.theme = root.dataset.theme;
});
