// What a script adds to the viewer. Every page can be read, and every form sent, without it.
"use strict";

const isWide = matchMedia("(min-width: 46.01rem)");

// Quotes: beside their citation, and on hover. A click keeps one open.
let hovered = null;
let leaving = 0;

function placeQuote(cite, quote) {
  if (!isWide.matches) return quote.removeAttribute("style");
  const at = cite.getBoundingClientRect();
  const isBelow = at.top < innerHeight / 2;
  Object.assign(quote.style, {
    margin: "0",
    left: `${Math.max(8, Math.min(at.left - 120, innerWidth - 500))}px`,
    top: isBelow ? `${at.bottom + 4}px` : "auto",
    bottom: isBelow ? "auto" : `${innerHeight - at.top + 4}px`,
    maxHeight: `${(isBelow ? innerHeight - at.bottom : at.top) - 16}px`,
  });
}

document.addEventListener("click", (event) => {
  const cite = event.target.closest(".cite");
  if (cite && cite.popoverTargetElement === hovered && hovered.matches(":popover-open")) event.preventDefault();
  if (cite) placeQuote(cite, cite.popoverTargetElement);
  hovered = null;
});

document.addEventListener("pointerover", (event) => {
  if (event.pointerType !== "mouse" || !isWide.matches) return;
  const cite = event.target.closest(".cite");
  const open = document.querySelector(".quotes:popover-open");
  clearTimeout(leaving);
  if (cite && (!open || open === hovered)) {
    hovered = cite.popoverTargetElement;
    placeQuote(cite, hovered);
    hovered.togglePopover({ force: true, source: cite });
  } else if (hovered && !hovered.contains(event.target)) {
    leaving = setTimeout(() => hovered?.togglePopover(false), 300);
  }
});

// Search as you type.
const finder = document.querySelector(".find");
if (finder) {
  const input = finder.elements.q;
  const list = finder.querySelector(".suggestions");
  let waiting = 0;

  async function suggest() {
    const typed = input.value;
    if (!typed.trim()) return list.replaceChildren();
    const found = finder.dataset.suggest ? await fromServer(typed) : await window.searchOffline(typed, 8);
    if (typed === input.value && finder.contains(document.activeElement)) list.replaceChildren(found);
  }

  async function fromServer(typed) {
    const address = new URL(finder.dataset.suggest, location);
    address.searchParams.set("q", typed);
    const response = await fetch(address).catch(() => null);
    return document.createRange().createContextualFragment(response?.ok ? await response.text() : "");
  }

  input.addEventListener("input", () => {
    clearTimeout(waiting);
    waiting = setTimeout(suggest, 120);
  });
  finder.addEventListener("keydown", (event) => {
    const stops = [input, ...list.querySelectorAll("a")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      stops.at((stops.indexOf(document.activeElement) + step) % stops.length).focus();
    } else if (event.key === "Escape" && list.hasChildNodes()) {
      event.preventDefault();
      input.focus();
      list.replaceChildren();
    }
  });
  for (const type of ["click", "focusin"]) {
    document.addEventListener(type, (event) => finder.contains(event.target) || list.replaceChildren());
  }
}

// Files that are dropped on the page for adding them.
const drop = document.querySelector(".drop");
if (drop) {
  document.addEventListener("dragover", (event) => event.preventDefault());
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    drop.elements.file.files = event.dataTransfer.files;
    drop.requestSubmit();
  });
}

// The links of the page in the graph that is pointed at.
for (const canvas of document.querySelectorAll(".canvas")) {
  for (const type of ["pointerover", "focusin"]) {
    canvas.addEventListener(type, (event) => {
      const page = event.target.closest(".node")?.dataset.page;
      for (const edge of canvas.querySelectorAll("path")) {
        edge.classList.toggle("near", edge.dataset.from === page || edge.dataset.to === page);
      }
    });
  }
}
