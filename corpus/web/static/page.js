// What every page does: ask the server, say what happened, and fill in its slower parts.

const message = document.getElementById("message");
const dock = message.parentElement;
let fading;

export function say(text, isProblem = false) {
  clearTimeout(fading);
  // An open dialog lies over everything else.
  (document.querySelector("dialog[open]") ?? dock).prepend(message);
  Object.assign(message, { textContent: text, hidden: !text, className: isProblem ? "problem" : "" });
  fading = setTimeout(() => (message.hidden = true), isProblem ? 12000 : 3000);
}

export const complain = (error) => say(error.message, true);

/** What the browser stores for this site, or an empty stand-in where its user has switched that off. */
function storage(name) {
  try {
    return window[name] ?? {};
  } catch {
    return {};
  }
}

export const ofThisTab = storage("sessionStorage");

/** After a restart, the page goes on with the token that another tab has been opened with. */
function withNewestToken(address) {
  const renewed = new URL(address, location);
  const { token } = storage("localStorage");
  if (token) renewed.searchParams.set("token", token);
  return renewed;
}

/** A response, or an error in the server's own words. `fields` makes it a POST, and `signal` can abandon it. */
export async function ask(address, fields, signal) {
  const sent = fields && { method: "POST", body: fields instanceof FormData ? fields : new URLSearchParams(fields) };
  const response = await fetch(withNewestToken(address), { headers: { Accept: "text/plain" }, signal, ...sent }).catch(() => {
    throw new Error("The explorer does not answer. Is `emphora serve` still running?");
  });
  if (response.ok) return response;
  if (response.status === 403) throw new Error("The explorer was restarted. Open its new address in another tab, and try again here.");
  throw new Error(response.status < 500 ? await response.text() : "The explorer failed: see its terminal.");
}

function parsed(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

/** HTML that the server's templates made. */
export const part = async (address, signal) => parsed(await (await ask(address, null, signal)).text());

// Leaving a page, and coming back to it

// The server stops a query when the request for it is abandoned.
const leaving = new AbortController();
const placeKey = () => `place ${location.href}`;

addEventListener("pagehide", () => {
  ofThisTab[placeKey()] = scrollY;
  leaving.abort();
});

// The browser keeps a page as it was left, but the corpus may have been corrected since.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  document.body.style.visibility = "hidden";
  location.reload();
});

const loading = [...document.querySelectorAll("[data-load]")].map((place) =>
  part(place.dataset.load, leaving.signal).then(
    (content) => place.replaceChildren(content),
    (error) => (place.textContent = error.message),
  ),
);

/** True if Reload, Back or Forward led here. The page then stands where it was left. */
export const hasReturned = Boolean(ofThisTab.returning) && placeKey() in ofThisTab;
delete ofThisTab.returning;
if (hasReturned) {
  const place = +ofThisTab[placeKey()];
  scrollTo(0, place);
  const reached = scrollY;
  // The place may lie in a part that is still to come.
  Promise.all(loading).then(() => scrollY === reached && scrollTo(0, place));
}

// Forms and downloads. They are sent from here, so that a failure leaves the page and its input as they are.

/** Do one thing at a time for an element, so that a double click counts once. */
export async function busy(element, work) {
  if (element.hasAttribute("aria-busy")) return;
  element.setAttribute("aria-busy", "true");
  await work().catch(complain);
  element.removeAttribute("aria-busy");
}

async function post(address, fields) {
  const response = await ask(address, fields);
  if (response.redirected) {
    const next = new URL(response.url);
    next.searchParams.delete("token");
    if (next.href === location.href) location.reload();
    else location.assign(response.url);
    await new Promise(() => {}); // the form stays busy until the page has gone
  }
  const answer = await response.text();
  if (!response.headers.get("Content-Type").startsWith("text/html")) return say(answer);
  document.querySelector("main").replaceChildren(...parsed(answer).querySelector("main").childNodes);
  scrollTo(0, 0);
}

async function visit(address, fields) {
  await ask(document.body.dataset.ready);
  const target = new URL(address, location);
  target.search = new URLSearchParams(fields);
  location.assign(withNewestToken(target));
}

addEventListener("submit", (event) => {
  const form = event.target;
  const method = form.getAttribute("method");
  if (event.defaultPrevented || method === "dialog") return;
  event.preventDefault();
  const fields = new FormData(form, event.submitter);
  // Choosing the same file again, once it is mended, must count as a change.
  for (const upload of form.querySelectorAll("[type=file]")) if ("sendOnChange" in form.dataset) upload.value = "";
  busy(form, () => (method === "post" ? post : visit)(form.getAttribute("action") ?? location.href, fields));
});

addEventListener("change", ({ target }) => {
  if (target.form && "sendOnChange" in target.form.dataset) target.form.requestSubmit();
});

async function download(address) {
  const response = await ask(address, null, leaving.signal);
  const header = response.headers.get("Content-Disposition");
  const [, encoded] = header.match(/filename\*=UTF-8''([^;]+)/) ?? [];
  const name = encoded ? decodeURIComponent(encoded) : header.match(/filename="?([^"]+)/)[1];
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

addEventListener("click", (event) => {
  const link = event.target.closest("a[download]");
  if (!link) return;
  event.preventDefault();
  busy(link, () => download(link.href));
});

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
