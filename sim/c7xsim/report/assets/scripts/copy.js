// The button beside each command.
const COPY_MESSAGE_MS = 1500;

async function copyCommand(button) {
  const code = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    // A page served over plain HTTP has no clipboard.
    getSelection().selectAllChildren(code);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), COPY_MESSAGE_MS);
}

for (const button of document.querySelectorAll("button.copy")) {
  const code = button.previousElementSibling;
  const words = code.textContent.split(/( )/);
  code.replaceChildren(...words.map((word) => (word === " " ? word : element("span", { className: "word" }, word))));
  button.addEventListener("click", () => copyCommand(button));
}
