// Keeps #live current: the server sends its HTML over a socket whenever that changes.
const connection = document.getElementById("connection");
const here = () => location.pathname + location.search;
let socket;

function connect() {
  const url = new URL(connection.dataset.socket, location);
  url.protocol = url.protocol.replace("http", "ws");
  url.searchParams.set("page", here());
  socket = new WebSocket(url);
  socket.onopen = () => showConnection("Live", "completed");
  socket.onmessage = ({ data }) => {
    const { page, html } = JSON.parse(data);
    if (page !== here()) return refresh();
    const fresh = document.createElement("template");
    fresh.innerHTML = html;
    const live = document.getElementById("live");
    morphChildren(live, fresh.content);
    htmx.process(live);
  };
  socket.onclose = ({ code }) => {
    if (code === 1008) return location.reload(); // The login has run out.
    showConnection("Offline", "failed");
    setTimeout(connect, 2000);
  };
}

function showConnection(text, status) {
  connection.textContent = text;
  connection.className = `badge ${status}`;
}

function refresh() {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ page: here() }));
}

const keyOf = (node) => `${node.nodeName} ${node.id ?? ""} ${node.dataset?.key ?? ""}`;

// Changing nodes in place keeps the focus, the selection, open details and a click in progress.
function morphChildren(parent, fresh) {
  const unused = Map.groupBy(significant(parent), keyOf);
  const wanted = significant(fresh).map((node) => [unused.get(keyOf(node))?.shift(), node]);
  [...unused.values()].flat().forEach((node) => node.remove());
  wanted.forEach(([old, node], place) => {
    if (old) morph(old, node);
    const kept = old ?? node;
    if (parent.childNodes[place] !== kept) parent.insertBefore(kept, parent.childNodes[place] ?? null);
  });
}

// Blank text between rows would shift as rows come and go, and moving a row takes its focus.
function significant(parent) {
  if (parent.matches?.("tbody, ul")) parent.childNodes.forEach((n) => n.nodeValue && n.remove());
  return [...parent.childNodes];
}

const BROWSER_STATE = ["open", "aria-disabled"];

function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (BROWSER_STATE.includes(name) || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  morphChildren(old, fresh);
}

function complain(text) {
  const line = Object.assign(document.createElement("p"), { className: "toast failed" });
  line.textContent = text;
  document.getElementById("toast").replaceChildren(line);
}

// An action often turns its button into the opposite one, which a double click would then press.
// So the button rests until its answer has been in view for a moment.
const REST_MS = 600;
const isAction = (node) => node.matches("button[hx-post]");
addEventListener("htmx:beforeSend", ({ detail: { requestConfig, xhr } }) => {
  const button = requestConfig.elt;
  if (!isAction(button)) return;
  button.ariaDisabled = "true";
  xhr.addEventListener("loadend", () => setTimeout(() => (button.ariaDisabled = null), REST_MS));
});
addEventListener(
  "click",
  (event) => {
    const isRepeat = event.detail > 1 || event.target.ariaDisabled;
    if (isAction(event.target) && isRepeat) event.stopPropagation();
  },
  { capture: true },
);
addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && isAction(event.target)) event.preventDefault();
});

addEventListener("htmx:afterSettle", refresh);
addEventListener("htmx:sendError", () => complain("The server did not answer."));
addEventListener("htmx:responseError", ({ detail }) =>
  complain(`The server answered ${detail.xhr.status}. Reload the page and try again.`),
);
addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.matches("input")) {
    event.preventDefault();
    search.focus();
  }
});
connect();
