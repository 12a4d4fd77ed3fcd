// Added to a copy of report.html. Once the page has loaded, replaces it with a line for each check.
"use strict";

const mishaps = [];
addEventListener("error", (event) => mishaps.push(event.message), true);
addEventListener("securitypolicyviolation", (event) => mishaps.push(event.blockedURI));

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const style = (element) => getComputedStyle(element);
const isVisible = (element) => element.getBoundingClientRect().width > 0;
const every = (list, test) => list.length > 0 && list.every(test);

// WCAG's relative luminance and contrast ratio.
function luminance(colour) {
  const [r, g, b] = colour.match(/[\d.]+/g).map((byte) => byte / 255)
    .map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4));
  return 0.2126 * r + 0.7152 * g + 0.0722 * b;
}

function contrast(a, b) {
  const [x, y] = [luminance(a) + 0.05, luminance(b) + 0.05];
  return Math.max(x / y, y / x);
}

const card = () => style(document.querySelector("figure")).backgroundColor;
const isDark = () => luminance(card()) < 0.1;
const chart = (title) => document.querySelector(`.chart[aria-label="${title}"]`);

function legendToggles(act) {
  const picture = chart("Convergence against evaluations");
  const key = picture.querySelector(".key");
  const own = all(`:is(.series, .band)[data-series="${key.dataset.series}"]`, picture);
  const others = all(".series", picture).filter((part) => !own.includes(part));
  act(key);
  const hid = own.length === 2 && !own.some(isVisible) && every(others, isVisible);
  act(key);
  return hid && own.every(isVisible);
}

// Clicks whatever a mouse would hit at the middle of the element.
function click(element) {
  element.scrollIntoView({block: "center"});
  const box = element.getBoundingClientRect();
  document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2)
    .dispatchEvent(new MouseEvent("click", {bubbles: true}));
}

const checks = {
  "every kind of chart renders": () =>
    ["Performance profile", "Data profile", "Paths", "Convergence against time",
      "Convergence against evaluations", "gd: evaluations against step"].every((title) =>
      chart(title).getBoundingClientRect().height > 200 &&
      all(".line", chart(title)).some((line) => line.getTotalLength() > 100)),
  "no text leaves its chart": () => every(all(".chart text").filter(isVisible), (text) => {
    const [a, b] = [text, text.closest(".chart")].map((part) => part.getBoundingClientRect());
    return a.left >= b.left - 1 && a.right <= b.right + 1 && a.top >= b.top - 1 && a.bottom <= b.bottom + 1;
  }),
  "the page is no wider than the window": () => document.documentElement.scrollWidth <= innerWidth,
  "each file is well-formed SVG": () => every(pictures, (text) => {
    const file = new DOMParser().parseFromString(text, "image/svg+xml");
    return file.documentElement instanceof SVGSVGElement && !file.querySelector("parsererror");
  }),
  "labels stay text": () => document.querySelector("h1").textContent === "<b>browser</b>" &&
    all(".key text").some((text) => text.textContent === '<i>a</i> & "b"') && !all("i").length,
  "a click on the legend hides a curve, and another shows it": () => legendToggles(click),
  "so does the keyboard": () =>
    legendToggles((key) => key.dispatchEvent(new KeyboardEvent("keydown", {key: "Enter"}))),
  "the theme follows the system": () => isDark() === (location.hash === "#dark"),
  "text and curves stand out from the background": () =>
    every(all(".chart text"), (text) => contrast(style(text).fill, card()) >= 4.5) &&
    every(all("td, th"), (cell) => contrast(style(cell).color, card()) >= 4.5) &&
    every(all(".line"), (line) => contrast(style(line).color, card()) >= 3),
  "the button changes the theme": () => {
    const before = isDark();
    click(document.getElementById("theme"));
    return isDark() !== before;
  },
  "nothing is fetched, and no script fails": () => !mishaps.length &&
    !performance.getEntriesByType("resource").length && !all("[src], link, object").length &&
    all("[href]").every((link) => /^(#|charts\/)/.test(link.getAttribute("href"))),
};

function verdict([name, check]) {
  try {
    return `${check() ? "ok" : "FAILED"} ${name}`;
  } catch (error) {
    return `FAILED ${name}: ${error}`;
  }
}

addEventListener("load", () => {
  document.documentElement.textContent = ["", ...Object.entries(checks).map(verdict), ""].join("\n");
});
