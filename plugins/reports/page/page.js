// The page reads without this script, which adds the theme, the legends and saving a chart.
"use strict";

const root = document.documentElement;
const system = matchMedia("(prefers-color-scheme: dark)");
const setTheme = (dark) => { root.dataset.theme = dark ? "dark" : "light"; };
setTheme(system.matches);
system.addEventListener("change", () => setTheme(system.matches));

function wireThemeButton(button) {
  button.hidden = false;
  button.addEventListener("click", () => setTheme(root.dataset.theme !== "dark"));
}

// A click or a key on a legend entry hides its curve, and pointing at it fades the others.
function wireKey(key) {
  const parts = [...key.closest(".chart").querySelectorAll(".series, .band")];
  const isOwn = (part) => part.dataset.series === key.dataset.series;
  const isShown = () => key.getAttribute("aria-pressed") === "true";
  const fade = (on) => parts.forEach((part) => part.classList.toggle("faded", on && !isOwn(part)));
  const toggle = () => {
    key.setAttribute("aria-pressed", !isShown());
    parts.filter(isOwn).forEach((part) => part.classList.toggle("hidden", !isShown()));
    fade(false);
  };
  key.setAttribute("role", "button");
  key.setAttribute("tabindex", 0);
  key.setAttribute("aria-pressed", true);
  key.addEventListener("click", toggle);
  key.addEventListener("keydown", (event) => {
    if (event.key === "Enter" || event.key === " ") {
      event.preventDefault();
      toggle();
    }
  });
  key.addEventListener("pointerenter", () => fade(isShown()));
  key.addEventListener("pointerleave", () => fade(false));
}

// The page holds the same picture as the file, so the link works when the page travels alone.
function wireDownload(link) {
  link.download = link.getAttribute("href").split("/").pop();
  link.addEventListener("click", () => {
    const picture = new XMLSerializer().serializeToString(link.closest("figure").querySelector(".chart"));
    link.href = URL.createObjectURL(new Blob([picture], {type: "image/svg+xml"}));
  });
}

document.addEventListener("DOMContentLoaded", () => {
  wireThemeButton(document.getElementById("theme"));
  document.querySelectorAll(".chart .key").forEach(wireKey);
  document.querySelectorAll(".files a[download]").forEach(wireDownload);
});
