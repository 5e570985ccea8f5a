// The buttons that switch between light and dark, and that copy lines to paste. A page works without them.
(function () {
  "use strict";

  const theme = document.getElementById("theme");
  const root = document.documentElement;
  theme.hidden = false;
  theme.addEventListener("click", () => {
    root.dataset.theme = getComputedStyle(root).colorScheme === "dark" ? "light" : "dark";
    window.dispatchEvent(new Event("themechange"));
  });

  for (const box of document.querySelectorAll(".to-copy")) {
    const button = box.appendChild(document.createElement("button"));
    button.textContent = "Copy";
    button.addEventListener("click", () => {
      // Unlike navigator.clipboard, this also works on a page that is served without TLS.
      window.getSelection().selectAllChildren(box.firstElementChild);
      button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    });
    button.addEventListener("blur", () => (button.textContent = "Copy"));
  }
})();
