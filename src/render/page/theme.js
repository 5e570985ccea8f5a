// The button that switches between light and dark. Without it, the page follows the system.
(function () {
  "use strict";

  const button = document.getElementById("theme");
  const root = document.documentElement;
  button.hidden = false;
  button.addEventListener("click", () => {
    root.dataset.theme = getComputedStyle(root).colorScheme === "dark" ? "light" : "dark";
    window.dispatchEvent(new Event("themechange"));
  });
})();
