import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { encode } from "uqr";
import { asWritten, caption } from "../lessons/state";
import { dialog } from "../state/dialog";
import { scene } from "../state/scene";
import { trainingBegun } from "../state/training";
import { IconButton } from "../widgets/Icon";
import { LoopbackWarning, sharedLink } from "./ShareMenu";
import { SHORTCUTS } from "./shortcuts";

/** Past this, the squares are too fine for a phone to read across a room. */
const LONGEST_QR_LINK = 1700;
const LONGEST_TYPED_LINK = 80;

const KEY_NAMES: Record<string, string> = { ArrowRight: "→", ArrowLeft: "←", " ": "Space", Escape: "Esc" };

export function Dialogs(): JSX.Element | null {
  const element = useRef<HTMLDialogElement>(null);
  const open = dialog.value;
  useLayoutEffect(() => element.current?.showModal(), [open]);
  if (!open) return null;
  const title = open === "keys" ? "Keys" : "Scan to follow along";
  const close = () => element.current?.close();
  // A clicker has no Escape, so its keys close the dialog too.
  const closeOnKey = ({ key }: KeyboardEvent) => /^(Page|\?$|q$)/.test(key) && close();
  return (
    <dialog
      ref={element}
      aria-label={title}
      onClose={() => (dialog.value = undefined)}
      onKeyDown={closeOnKey}
    >
      <header>
        <h2>{title}</h2>
        <IconButton icon="close" label="Close" class="small" onClick={close} />
      </header>
      {open === "keys" ? <Keys /> : <QrCode link={roomLink()} />}
    </dialog>
  );
}

function Keys(): JSX.Element {
  return (
    <>
      <dl class="keys">
        {SHORTCUTS.map(({ keys, does }) => (
          <div key={does}>
            <dt>
              {keys
                .filter((key) => SHORTCUTS.find((each) => each.keys.includes(key))?.does === does)
                .map((key) => (
                  <kbd key={key}>{KEY_NAMES[key] ?? key}</kbd>
                ))}
            </dt>
            <dd>{does}</dd>
          </div>
        ))}
      </dl>
      <p class="aside">
        Drop a .py or .txt file on the page to open it. Programs can call <a href="docs">the API</a>.
      </p>
    </>
  );
}

/** A caption needs only its name, which scans from further away. Trained weights are not worth a dense code. */
function roomLink(): string {
  const trained = trainingBegun.value && scene.source.value === caption.value?.scene.source;
  if (!caption.value || !(asWritten.value || trained)) return sharedLink();
  const query = new URLSearchParams({ lesson: scene.lesson.value, caption: String(scene.caption.value) });
  return new URL(`./?${query}`, location.href).href;
}

function QrCode({ link }: { link: string }): JSX.Element {
  if (link.length > LONGEST_QR_LINK) {
    return (
      <p>This scene is too long for a QR code. Copy its link from the Share menu, or shorten the program.</p>
    );
  }
  const { data, size } = encode(link, { border: 4 });
  const squares = data.flatMap((row, y) => row.map((filled, x) => (filled ? `M${x} ${y}h1v1h-1z` : "")));
  return (
    <>
      <svg class="qr" viewBox={`0 0 ${size} ${size}`} role="img" aria-label="QR code of the link">
        <path d={squares.join("")} />
      </svg>
      {link.length <= LONGEST_TYPED_LINK && <p class="address">{link.replace(/^https?:\/\//, "")}</p>}
      <LoopbackWarning />
    </>
  );
}
