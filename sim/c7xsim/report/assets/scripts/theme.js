// Light or dark: as the reader's system has it, until the button is pressed. Fires "themechange".
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  document.dispatchEvent(new Event("themechange"));
}

function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

setTheme(systemIsDark.matches);
systemIsDark.addEventListener("change", () => setTheme(systemIsDark.matches));
document.getElementById("theme").addEventListener("click", () => {
  setTheme(document.documentElement.dataset.theme !== "dark");
});
