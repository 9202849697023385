// Keeps #live current over a socket, and says so when it is not.
const STALE_AFTER_MS = 4000;
const DEAD_AFTER_MS = 20_000;
const live = document.getElementById("live");
const connection = document.getElementById("connection");
const warning = document.getElementById("warning");
const here = () => location.pathname + location.search;

let socket;
let hasOpened = false;
let heardAt = Date.now(); // anything from the server
let currentAt = Date.now(); // when the page last showed all that was known
let problem = null;
let waiting = null; // the latest content, while some of it is held back
let shownPage = here();
let wishes = 0;
let granted = 0;

function connect() {
  const url = new URL(connection.dataset.socket, location);
  url.protocol = url.protocol.replace("http", "ws");
  url.search = new URLSearchParams({ page: here(), beats: 1 });
  if (shownPage === here()) url.searchParams.set("held", live.querySelector("[data-held]")?.dataset.held ?? "");
  const opened = (socket = new WebSocket(url));
  heardAt = Date.now();
  opened.onopen = () => {
    hasOpened = true;
    if (granted < wishes) refresh();
  };
  opened.onmessage = ({ data }) => hear(JSON.parse(data));
  opened.onclose = async () => {
    opened.onclose = opened.onmessage = null;
    problem ??= "The connection to the server is lost.";
    showState();
    const answer = await fetch(connection.dataset.ping, { signal: AbortSignal.timeout(STALE_AFTER_MS) }).catch(() => null);
    if (answer?.status === 401) return location.reload(); // It leads to the login.
    if (answer?.status === 503) problem = "The database does not answer.";
    if (answer?.ok && !hasOpened) problem = "No socket opens. A proxy must pass WebSockets and the Host header.";
    setTimeout(connect, 1000);
  };
}

function hear(message) {
  heardAt = Date.now();
  if (message.page === here()) {
    problem = message.problem ?? null;
    if (!problem && "isBlank" in live.dataset) return location.reload(); // It has no forms either.
    if (!problem) show(message);
  }
  if (!problem && !waiting && shownPage === here()) currentAt = heardAt;
  showState();
}

function show(message) {
  const isWished = message.number > granted;
  granted = Math.max(granted, message.number);
  waiting = update(live, message.html, isWished) ? message : null;
  shownPage = message.page;
  document.title = `${message.title} · Leveret`;
  dispatchEvent(new Event("updated"));
}

// Asks for the page now, and shows the answer whole.
function refresh(afresh = false) {
  wishes += 1;
  if (afresh) shownPage = null;
  const wish = { page: here(), number: wishes, afresh: shownPage === null };
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(wish));
  showState();
}

function showState() {
  const since = `since ${new Date(currentAt).toLocaleTimeString()}`;
  const cause = problem ?? (Date.now() - heardAt > STALE_AFTER_MS ? "The server does not answer." : null);
  let [label, tone, text] = hasOpened ? ["Live", "completed", ""] : ["Connecting", "", ""];
  if (cause) [label, tone, text] = ["Stale", "failed", `Not updated ${since}. ${cause}`];
  else if (shownPage !== here()) [label, tone] = ["Looking", "running"];
  else if (waiting) [label, tone, text] = ["Held", "pending", `Changes ${since} wait while you point, select or type.`];
  if (connection.textContent !== label) connection.textContent = label;
  if (warning.textContent !== text) warning.textContent = text;
  connection.className = `badge ${tone}`;
  warning.className = `toast ${tone}`;
}

setInterval(() => {
  if (waiting) show(waiting);
  if (Date.now() - heardAt > DEAD_AFTER_MS && socket.onclose) {
    socket.close(); // A silent connection would take minutes to notice that.
    socket.onclose();
  }
  showState();
}, 500);

// Filters go in the address, so one that is typed during an outage is applied after it.
const filters = document.querySelector("form[role=search]");
let typing;
function applyFilters() {
  const given = [...new FormData(filters)].filter(([, value]) => value);
  history.replaceState(null, "", location.pathname + (given.length ? `?${new URLSearchParams(given)}` : ""));
  refresh();
}
filters?.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(applyFilters, 300);
});
filters?.addEventListener("submit", (event) => {
  if (!hasOpened) return; // Behind a proxy that passes no sockets, it is an ordinary form.
  event.preventDefault();
  applyFilters();
});

addEventListener("click", (event) => event.target.id === "new" && refresh(true));
addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.matches("input:not([type=checkbox]), textarea")) {
    event.preventDefault();
    search.focus();
  }
});
connect();
