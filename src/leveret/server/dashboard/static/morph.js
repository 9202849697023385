// Brings the page up to date in place, without disturbing what a person is looking at.
const POINTS_FOR_MS = 30_000;
let pointed = null;
let pointedAt = 0;
let anchor = null; // Nothing comes or goes above this.
let isForced = false;
let hasHeldBack = false;

function pointAt(element) {
  const target = element?.closest?.("main :is(a, button, input, textarea, select, summary, tr, li)");
  [pointed, pointedAt] = [target ?? null, Date.now()];
}
addEventListener("pointermove", (event) => pointAt(event.target));
addEventListener("keyup", (event) => event.key !== "Enter" && event.key !== " " && pointAt(event.target));
document.documentElement.addEventListener("pointerleave", () => pointAt(null));

function selection() {
  const selected = getSelection();
  return selected.isCollapsed ? null : selected.getRangeAt(0);
}

// Returns whether some of it had to wait. What the person asked for is `forced`, and never waits.
function update(root, html, forced) {
  const fresh = Object.assign(document.createElement("template"), { innerHTML: html });
  const isPointing = pointed?.isConnected && Date.now() - pointedAt < POINTS_FOR_MS;
  const typedIn = [...root.querySelectorAll("textarea")].findLast((field) => field.value);
  anchor = typedIn ?? (forced ? null : (selection()?.endContainer ?? (isPointing ? pointed : null)));
  [isForced, hasHeldBack] = [forced, false];
  morphChildren(root, fresh.content);
  return hasHeldBack;
}

function holdsBack(condition) {
  hasHeldBack ||= Boolean(condition);
  return condition;
}

const nameOf = (element) => element.getAttribute("id") ?? element.dataset.key;
const keyOf = (element) => `${element.nodeName} ${nameOf(element)}`;
const precedes = (one, other) => other.compareDocumentPosition(one) & Node.DOCUMENT_POSITION_PRECEDING;
const isAbove = (node) => anchor && (node === anchor || precedes(node, anchor));
const isSelected = (node) => anchor && selection()?.intersectsNode(node);
const textOf = (node) => (node?.nodeType === Node.TEXT_NODE ? node.nodeValue : "");

// Only rows and blocks, which are named, move what is below them.
function morphChildren(parent, fresh) {
  const unused = Map.groupBy(parent.children, keyOf);
  const pairs = [...fresh.children].map((node) => [
    unused.get(keyOf(node))?.shift(),
    node,
    textOf(node.previousSibling),
  ]);
  const lastText = textOf(fresh.lastChild);
  for (const gone of [...unused.values()].flat()) {
    if (holdsBack(isSelected(gone) || gone.contains(anchor) || (nameOf(gone) && isAbove(gone)))) continue;
    if (textOf(gone.previousSibling)) gone.previousSibling.remove();
    gone.remove();
  }
  const keepsOrder = !isForced && parent.matches("tbody, .steady");
  let previous = null;
  for (const [old, node, text] of pairs) {
    const element = old ?? node;
    if (old) morph(old, node);
    else if (holdsBack(nameOf(node) && wouldPushAnchor(parent, previous))) continue;
    if (!old || (!keepsOrder && previous && precedes(old, previous))) {
      if (old && textOf(old.previousSibling)) old.previousSibling.remove();
      previous ? previous.after(element) : parent.prepend(element);
    }
    setText(element.previousSibling, text, () => element.before(text));
    previous = element;
  }
  setText(parent.lastChild, lastText, () => parent.append(lastText));
}

function wouldPushAnchor(parent, previous) {
  if (!isAbove(parent)) return false;
  const next = previous ? previous.nextElementSibling : parent.firstElementChild;
  return !parent.contains(anchor) || (next && isAbove(next));
}

function setText(node, text, add) {
  if (node?.nodeType !== Node.TEXT_NODE) return text && add();
  if (node.nodeValue !== text && !holdsBack(isSelected(node))) node.nodeValue = text;
}

const BROWSER_STATE = ["open", "aria-disabled"];

function morph(old, fresh) {
  // A button keeps its meaning, and a graph its shape, while it is pointed at.
  const isAimedAt = old.matches("form, .graph") && old.contains(anchor);
  if (old.checked) return; // A tick is for the task as it was then.
  if (old.isEqualNode(fresh) || holdsBack(isAimedAt)) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (BROWSER_STATE.includes(name) || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  morphChildren(old, fresh);
}
