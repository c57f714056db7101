/** Only a text with a fault needs this, so the first load goes without it. */
export { setDiagnostics } from "@codemirror/lint";
