/** Opening a program file that is dropped on the page. */
import { notice, openScene } from "../state/history";

const LARGEST_FILE = 1_000_000;

/** Text as editors save it: UTF-8 or UTF-16, with or without a BOM, or an old Windows code page. */
function decode(bytes: Uint8Array): string {
  const zero = bytes.indexOf(0);
  let encoding = zero < 0 ? "utf-8" : zero % 2 ? "utf-16le" : "utf-16be";
  if (bytes[0] === 0xff && bytes[1] === 0xfe) encoding = "utf-16le";
  if (bytes[0] === 0xfe && bytes[1] === 0xff) encoding = "utf-16be";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder("windows-1252").decode(bytes);
  }
}

async function open(file: File): Promise<void> {
  if (!/\.(py|txt|tex)$/i.test(file.name)) {
    notice.value = `${file.name} was not opened: drop a .py or .txt file, or paste its code.`;
  } else if (file.size > LARGEST_FILE) {
    notice.value = `${file.name} was not opened: it is too long for a program.`;
  } else {
    const source = decode(new Uint8Array(await file.arrayBuffer())).replace(/\r\n?/g, "\n");
    notice.value = source.includes("\0") ? `${file.name} was not opened: it does not hold text.` : undefined;
    if (!notice.value) openScene({ source });
  }
}

export function acceptDroppedFiles(): void {
  addEventListener(
    "dragover",
    (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault(),
  );
  addEventListener("drop", (event) => {
    const file = event.dataTransfer?.files[0];
    if (!file) return;
    event.preventDefault();
    void open(file);
  });
}
