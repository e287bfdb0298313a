// Search, filters, keys and node details. Names come from a cluster, so they only ever become text.
"use strict";

const CAUSES_AT_FIRST = 8;
const { nodes, texts } = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const groups = all(".group").map((card) => ({ card, bars: all(".node", card) }));
const causes = all(".cause");
const filter = { words: [], fate: null, cause: null, everyCause: false };

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

// Built on the first search, so that the page opens at once.
function searchTextOf(node) {
  node.searchText ??= [
    node.name,
    node.group,
    texts[node.answer],
    ...node.pods.map(([name]) => name),
    ...node.blockers.map(([, text]) => texts[text]),
  ].join("\n").toLowerCase();
  return node.searchText;
}

const hasWords = (text) => filter.words.every((word) => text.includes(word));

function matches(node) {
  if (filter.fate !== null && node.fate !== filter.fate) return false;
  if (filter.cause !== null && !node.causes.includes(filter.cause)) return false;
  return filter.words.length === 0 || hasWords(searchTextOf(node));
}

// A group is one stop for the Tab key; the arrow keys move within it.
function setTabStop(bars, stop) {
  for (const bar of bars) {
    const index = bar === stop ? 0 : -1;
    if (bar.tabIndex !== index) bar.tabIndex = index;
  }
}

function showNodes() {
  const filtered = filter.words.length > 0 || filter.fate !== null || filter.cause !== null;
  const shown = [];
  for (const { card, bars } of groups) {
    for (const bar of bars) {
      const node = nodes[bar.dataset.node];
      const hidden = !matches(node);
      if (bar.hidden !== hidden) bar.hidden = hidden;
      if (!hidden) shown.push(node);
    }
    const first = bars.find((bar) => !bar.hidden);
    setTabStop(bars, first);
    card.hidden = filtered && !first;
  }
  const count = (number) => number.toLocaleString("en");
  byId("matches").textContent = filtered ? `${count(shown.length)} of ${count(nodes.length)} nodes` : "";
  return shown;
}

function showCauses(shownNodes) {
  const ofShownNodes = new Set(shownNodes.flatMap((node) => node.causes));
  const wanted = causes.filter((card, index) =>
    filter.words.length === 0 || ofShownNodes.has(index) || hasWords(card.textContent.toLowerCase()));
  const shown = new Set(filter.everyCause ? wanted : wanted.slice(0, CAUSES_AT_FIRST));
  for (const card of causes) card.hidden = !shown.has(card);
  const more = byId("more-causes");
  if (!more) return;
  more.hidden = shown.size === wanted.length;
  more.textContent = `Show all ${wanted.length} causes`;
}

function applyFilter() {
  showCauses(showNodes());
  for (const button of all("[aria-pressed]")) {
    const { fate, cause } = button.dataset;
    button.setAttribute("aria-pressed", fate ? fate === filter.fate : Number(cause) === filter.cause);
  }
}

function showFindings(id, findings) {
  const list = byId(id);
  list.parentElement.hidden = findings.length === 0;
  list.replaceChildren(...findings.map(([pod, text]) =>
    element("li", "", ...(pod ? [element("b", "", pod), " "] : []), `${texts[text]}.`)));
}

function showDetail(node) {
  byId("detail-title").textContent = `${node.name} ${texts[node.answer]}`;
  byId("detail-facts").replaceChildren(...node.facts.map((fact) => element("p", "", texts[fact])));
  showFindings("detail-blockers", node.blockers);
  showFindings("detail-hazards", node.hazards);
  byId("detail-pods").replaceChildren(...node.pods.map(([name, cpu, memory, part, tone]) =>
    element("tr", "",
      element("td", "", name),
      element("td", "number", texts[cpu]),
      element("td", "number", texts[memory]),
      element("td", texts[tone], texts[part]))));
  byId("detail").showModal();
}

async function copy(button) {
  const code = button.parentElement.querySelector("pre");
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    // Browsers withhold the clipboard from some pages; a selection is one key from a copy.
    getSelection().selectAllChildren(code);
    button.textContent = "Selected";
  }
  setTimeout(() => { button.textContent = "Copy"; }, 2000);
}

function moveFocus(from, key) {
  const bars = all(".node:not([hidden])", from.parentElement);
  const at = bars.indexOf(from);
  const perRow = bars.filter((bar) => bar.offsetTop === bars[0].offsetTop).length;
  const steps = {
    ArrowLeft: -1, ArrowRight: 1, ArrowUp: -perRow, ArrowDown: perRow, Home: -at, End: bars.length,
  };
  if (!(key in steps)) return false;
  const to = bars[Math.max(0, Math.min(bars.length - 1, at + steps[key]))];
  setTabStop(bars, to);
  to.focus();
  return true;
}

function toggle(name, value) {
  const chosen = filter[name] === value ? null : value;
  Object.assign(filter, { fate: null, cause: null, [name]: chosen });
  applyFilter();
  if (name === "cause" && chosen !== null) {
    document.querySelector(".group:not([hidden])")?.scrollIntoView({ block: "nearest" });
  }
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button) return;
  const { node, fate, cause } = button.dataset;
  if (node) showDetail(nodes[node]);
  else if (fate) toggle("fate", fate);
  else if (cause) toggle("cause", Number(cause));
  else if (button.matches(".code button")) copy(button);
  else if (button.id === "more-causes") {
    filter.everyCause = true;
    applyFilter();
  }
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/" && event.target !== byId("search")) {
    event.preventDefault();
    byId("search").focus();
  } else if (event.target.matches(".node") && moveFocus(event.target, event.key)) {
    event.preventDefault();
  }
});

byId("search").addEventListener("input", ({ target }) => {
  filter.words = target.value.toLowerCase().split(/\s+/).filter(Boolean);
  applyFilter();
});

applyFilter();
