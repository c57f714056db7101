/**
 * KaTeX, without doing the same work twice. From step to step a formula keeps its form and changes its
 * figures, and all digits are equally tall. So each form is typeset once, with blanks for the figures.
 */
import katex, { type KatexOptions } from "katex";

/** Colour comes from classes, so that formulas follow the theme. Nothing else is trusted. */
const OPTIONS: KatexOptions = {
  throwOnError: false,
  strict: "ignore",
  // Every thin space is a macro, so a long sum is soon past the default of 1,000.
  maxExpand: 50_000,
  trust: ({ command }) => command === "\\htmlClass",
  macros: {
    "\\value": "\\htmlClass{value}{#1}",
    // The chosen notation has usually taken its place already.
    "\\adj": "\\bar{#1}",
    "\\adjoint": "\\htmlClass{adjoint}{#1}",
    "\\local": "\\htmlClass{local}{#1}",
    "\\forgotten": "\\cancel{\\htmlClass{local}{#1}}",
    "\\term": "\\htmlClass{term}{#1}",
    "\\result": "\\htmlClass{result}{\\mathbf{#1}}",
    // In place of `\underbrace{x}_{label}`, just x.
    "\\bare": "\\@firstoftwo{#1}{#2#3}",
    "\\adds": "\\mathrel{{+}{=}}",
  },
};

const MOST_FORMS = 200;
const FIGURE = /\d+(\.\d+)?/g;
/** Every figure is replaced, so any five digits that remain are a blank: its place in the formula. */
const BLANK = /\d{5}/g;

const forms = new Map<string, Node>();

/** What an element on the page is a copy of, and the texts in it that have blanks. */
const copies = new WeakMap<Element, { form: Node; blanks: [Text, string][] }>();

/** For TeX that a person wrote, where digits may be no figure: `\frac12`, `\hspace{1em}`. */
export function typesetAsWritten(tex: string, element: HTMLElement, output: KatexOptions["output"]): void {
  katex.render(tex, element, { ...OPTIONS, output });
}

export function faultIn(tex: string): string | undefined {
  try {
    katex.renderToString(tex, { ...OPTIONS, throwOnError: true, output: "html" });
    return undefined;
  } catch (error) {
    return `In $${tex}$: ${(error as { rawMessage?: string }).rawMessage ?? "this cannot be typeset"}.`;
  }
}

/** Show a formula in the element. Up to `spare` of those that it showed before stay in it, unseen and blank. */
export function typeset(tex: string, element: Element, output: KatexOptions["output"], spare = 0): void {
  const figures: string[] = [];
  const blanked = tex.replace(FIGURE, (figure) => `{${String(figures.push(figure) - 1).padStart(5, "0")}}`);
  const form = formOf(blanked, output);
  const earlier = [...element.children];
  const shown = earlier.find((each) => copies.get(each)?.form === form) ?? element.appendChild(copyOf(form));
  for (const each of element.children) {
    if (each === shown || !each.classList.contains("spare")) fill(each, each === shown ? figures : []);
    each.classList.toggle("spare", each !== shown);
  }
  dropSpares(element, spare);
}

export function dropSpares(element: Element, but = 0): void {
  const spares = [...element.querySelectorAll(":scope > .spare")];
  for (const each of spares.reverse().slice(but)) each.remove();
}

function formOf(tex: string, output: KatexOptions["output"]): Node {
  const key = `${output} ${tex}`;
  let form = forms.get(key);
  if (!form) {
    const holder = document.createElement("span");
    typesetAsWritten(tex, holder, output);
    if (forms.size >= MOST_FORMS) forms.clear();
    form = holder.childNodes[0];
    forms.set(key, form);
  }
  return form;
}

function copyOf(form: Node): Element {
  const copy = form.cloneNode(true) as Element;
  const blanks: [Text, string][] = [];
  for (const texts = document.createTreeWalker(copy, NodeFilter.SHOW_TEXT); texts.nextNode(); ) {
    const text = texts.currentNode as Text;
    if (text.data.match(BLANK)) blanks.push([text, text.data]);
  }
  copies.set(copy, { form, blanks });
  return copy;
}

function fill(copy: Element, figures: string[]): void {
  for (const [text, blanked] of copies.get(copy)?.blanks ?? []) {
    const filled = blanked.replace(BLANK, (place) => figures[Number(place)] ?? "");
    if (text.data !== filled) text.data = filled;
  }
}
