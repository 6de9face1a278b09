// Search in an exported site, which may be opened from disk. A row of its index is kind, address, title and text.
"use strict";

const siteRoot = new URL(".", document.currentScript.src);
let indexLoaded = null;

const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

function loadIndex() {
  indexLoaded ??= new Promise((resolve) => {
    const onload = () => resolve(window.searchIndex.map((row) => [...row, folded(row[2]), folded(row[3])]));
    document.head.append(element("script", { src: new URL("search-index.js", siteRoot), onload }));
  });
  return indexLoaded;
}

function marked(text, words) {
  const isMatch = (part) => words.some((word) => folded(part).includes(word));
  return text.split(/([\p{L}\p{M}\p{N}]+)/u).map((part) => (isMatch(part) ? element("mark", {}, part) : part));
}

// Rows that have every word: pages by their title first, then those that have the words in their own text.
window.searchOffline = async (query, limit) => {
  const words = folded(query).match(/[\p{L}\p{N}]+/gu) ?? [];
  const has = (text) => words.length > 0 && words.every((word) => text.includes(word));
  const rank = ([kind, , , , title, text]) => (kind === "page" ? (has(title) ? 0 : 3) : has(text) ? 1 : 2);
  const found = (await loadIndex()).filter((row) => has(`${row[4]} ${row[5]}`));
  found.sort((a, b) => rank(a) - rank(b) || a[2].length - b[2].length);
  const rows = found.slice(0, limit).map(([kind, address, title, text]) => {
    const link = element("a", { href: new URL(address, siteRoot) }, ...marked(title, words));
    const heading = element("span", {}, link, " ", element("span", { className: "tag" }, kind));
    return element("li", {}, heading, element("span", {}, ...marked(text.slice(0, 300), words)));
  });
  if (!rows.length) return element("p", { className: "empty" }, "Nothing found with these words.");
  return element("ol", { className: "rows" }, ...rows);
};

const asked = new URLSearchParams(location.search).get("q");
if (asked && document.querySelector(".results")) {
  document.querySelector(".find input").value = asked;
  window.searchOffline(asked, 50).then((found) => document.querySelector(".results").append(found));
}
