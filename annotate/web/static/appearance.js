// Not a module, so that it runs before the first paint and the theme does not flash.
const root = document.documentElement;
root.dataset.theme = localStorage.getItem("qads theme") ??
  (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");

addEventListener("DOMContentLoaded", () => {
  document.getElementById("theme").addEventListener("click", () => {
    root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark";
    localStorage.setItem("qads theme", root.dataset.theme);
  });
  document.getElementById("language").addEventListener("click", () => {
    document.cookie = `qads_language=${root.lang === "en" ? "zh" : "en"}; path=/; max-age=31536000; samesite=lax`;
    location.reload();
  });
});
