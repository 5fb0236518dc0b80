// A figure holds a group of shapes for each position of its slider. Show the one that is chosen.
for (const figure of document.querySelectorAll("figure.slider")) {
  const slider = figure.querySelector("input");
  const readouts = JSON.parse(figure.dataset.readouts);
  slider.addEventListener("input", () => {
    for (const group of figure.querySelectorAll("[data-frame]")) {
      group.setAttribute("display", group.dataset.frame === slider.value ? "inline" : "none");
    }
    figure.querySelector("output").textContent = readouts[slider.value];
    slider.setAttribute("aria-valuetext", readouts[slider.value]);
  });
}

// The checker is loaded only by the playground, or when the reader submits an answer.
if (document.querySelector("form.playground")) import("./playground/editor.js");
for (const form of document.querySelectorAll("form.completion")) {
  form.addEventListener("submit", async event => {
    event.preventDefault();
    const { updateReport } = await import("./playground/client.js");
    updateReport(form, () => ({ exercise: JSON.parse(form.dataset.exercise), answer: form.elements.answer.value }));
  });
}
