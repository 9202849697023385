// Loaded before the first paint, so a chosen theme never flashes the other.
document.documentElement.dataset.theme = localStorage.getItem("leveret-theme") ?? "";

addEventListener("click", (event) => {
  if (event.target.id !== "theme") return;
  const chosen = document.documentElement.dataset.theme;
  const isDark = chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  document.documentElement.dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem("leveret-theme", document.documentElement.dataset.theme);
});
