// Sends each action once, and shows what came of it.
const REST_MS = 600;
const TOAST_MS = 12_000;
const toast = document.getElementById("toast");
const buttonOf = (target) => target.closest?.("form[data-action] button");
let fading;

function say(html) {
  toast.innerHTML = html;
  clearTimeout(fading);
  fading = setTimeout(() => toast.replaceChildren(), TOAST_MS);
}

async function post(url, body) {
  const headers = { "X-CSRF-Token": document.body.dataset.csrfToken };
  const response = await fetch(url, { method: "POST", body, headers }).catch(() => null);
  if (response?.status === 401) location.reload();
  if (response?.ok) return [await response.text(), response.headers.get("Location")];
  const cause = response ? `answered ${response.status}` : "did not answer";
  return [`<p class="toast failed">The server ${cause}. See whether it was done before you try again.</p>`];
}

addEventListener("submit", async (event) => {
  const { target: form, submitter: button } = event;
  if (!("action" in form.dataset)) return;
  event.preventDefault();
  if (button.ariaDisabled) return;
  const question = form.matches("#selection") ? `${button.textContent} ${describeSelection()}?` : form.dataset.confirm;
  if (question && !confirm(question)) return;
  // An action often turns its button into the opposite one, which a second press would then hit.
  // So the button rests until its answer has been in view for a moment.
  button.ariaDisabled = "true";
  const url = button.getAttribute("formaction") ?? form.getAttribute("action");
  const [html, next] = await post(url, new URLSearchParams(new FormData(form)));
  if (next) {
    sessionStorage.setItem("leveret-toast", html);
    return location.assign(next);
  }
  say(html);
  setTimeout(() => (button.ariaDisabled = null), REST_MS);
  const isRefused = toast.querySelector(".failed");
  if (form === editor && isRefused) document.getElementById("refusal").replaceChildren(isRefused.textContent);
  if (form.matches("#selection")) document.getElementById("all").focus(); // Its buttons may go dead.
  if (!isRefused || form.matches("#selection")) form.reset();
  pointAt(null);
  refresh();
});
addEventListener("click", (event) => event.detail > 1 && buttonOf(event.target) && event.preventDefault());
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());

say(sessionStorage.getItem("leveret-toast") ?? "");
sessionStorage.removeItem("leveret-toast");

// Selecting tasks.
const boxes = () => [...document.querySelectorAll("input[name=id][form=selection]")];
const ticked = () => boxes().filter((box) => box.checked);

function describeSelection() {
  const groups = Map.groupBy(ticked(), (box) => box.dataset.status);
  const parts = [...groups].map(([status, some]) => `${some.length} ${status}`);
  return `${parts.join(", ")} task${ticked().length === 1 ? "" : "s"}`;
}

function showSelection() {
  const [form, count] = [document.getElementById("selection"), ticked().length];
  if (!form) return;
  form.querySelector("span").textContent = count ? `${count} selected` : "Select all";
  form.querySelector("input").checked = count > 0 && count === boxes().length;
  form.querySelectorAll("button").forEach((button) => (button.disabled = !count));
}
addEventListener("change", ({ target }) => {
  if (target.id === "all") boxes().forEach((box) => (box.checked = target.checked));
  showSelection();
});
addEventListener("updated", showSelection);

// The next runs of the rule that is being typed.
const editor = document.getElementById("editor");
let previewing;
editor?.addEventListener("input", async () => {
  previewing?.abort();
  previewing = new AbortController();
  const rule = new URLSearchParams(new FormData(editor));
  ["args", "kwargs"].forEach((name) => rule.delete(name));
  const answer = fetch(`${editor.dataset.preview}?${rule}`, { signal: previewing.signal });
  const html = await answer.then((response) => response.ok && response.text()).catch(() => null);
  if (html) document.getElementById("preview").innerHTML = html;
});
