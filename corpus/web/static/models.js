// Models: an answer goes as soon as its model or its sentence is changed.

import "./page.js";

const form = document.getElementById("trial");

form?.addEventListener("input", ({ target }) => {
  document.querySelector(".answer")?.remove();
  if (target.name === "model" && form.checkValidity()) form.requestSubmit();
});
