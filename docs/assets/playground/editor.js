// The playground's form: its examples, its file picker, and the notes in the URL's fragment.
import { updateReport } from "./client.js";

const DEBOUNCE_MS = 20; // Edits during a check are merged in any case.

const form = document.querySelector("form.playground");
const notes = form.querySelector("textarea");
const { example, format } = form.elements;
let timer;

const getRequest = () => ({ text: notes.value, isLatex: format.value === "LaTeX" });

function checkNotes() {
  const fragment = new URLSearchParams({ notes: notes.value, ...(getRequest().isLatex && { format: "latex" }) });
  form.querySelector(".share").href = `#${fragment}`;
  updateReport(form, getRequest);
}

function loadNotes(text, isLatex = false) {
  notes.value = text;
  format.value = isLatex ? "LaTeX" : "Markdown";
  checkNotes();
}

function loadFragment() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  if (fragment.has("notes")) loadNotes(fragment.get("notes"), fragment.get("format") === "latex");
  return fragment.has("notes");
}

notes.addEventListener("input", () => {
  example.value = "";
  clearTimeout(timer);
  timer = setTimeout(checkNotes, DEBOUNCE_MS);
});
format.addEventListener("change", checkNotes);
example.addEventListener("change", () => example.value && loadNotes(example.selectedOptions[0].dataset.notes));
form.querySelector("[type=file]").addEventListener("change", async ({ target }) => {
  const [file] = target.files;
  if (file) loadNotes(await file.text(), /\.(tex|rnw)$/i.test(file.name));
  target.value = example.value = ""; // So that choosing the same file again reloads it.
});
addEventListener("hashchange", loadFragment);

if (!loadFragment()) {
  example.selectedIndex = 1;
  loadNotes(notes.value || example.selectedOptions[0].dataset.notes);
}
