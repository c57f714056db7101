import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useId } from "preact/hooks";
import type { Num } from "../api/types";
import { format, isAmbiguous, parse } from "../model/numbers";
import { readNumber } from "../state/inputs";

interface Props {
  label: string;
  value: Num;
  onChange: (value: number) => void;
  /** Why a number will not do, if it will not. */
  refuse?: (value: number) => string | undefined;
}

/** A plain number counts as it is typed, and a formula such as `pi/4` on Enter or on leaving. */
export function NumberField({ label, value, onChange, refuse }: Props): JSX.Element {
  const draft = useSignal<string | undefined>(undefined);
  const complaint = useSignal<string | undefined>(undefined);
  const id = useId();

  const type = (text: string) => {
    draft.value = text;
    complaint.value = undefined;
    const number = parse(text);
    if (number !== undefined && !isAmbiguous(text) && !refuse?.(number)) onChange(number);
  };
  const commit = async () => {
    const text = draft.value;
    if (text === undefined) return;
    const read = await readNumber(text);
    if (draft.value !== text) return;
    complaint.value = typeof read === "string" ? read : refuse?.(read);
    if (typeof read === "string" || complaint.value) return;
    onChange(read);
    draft.value = undefined;
  };

  return (
    <>
      <input
        class="number-field"
        type="text"
        autocomplete="off"
        spellcheck={false}
        aria-label={label}
        aria-invalid={Boolean(complaint.value)}
        aria-describedby={complaint.value && id}
        value={draft.value ?? format(value, 10)}
        onInput={(event) => type(event.currentTarget.value)}
        onFocus={(event) => event.currentTarget.select()}
        onBlur={commit}
        onKeyDown={(event) => event.key === "Enter" && commit()}
      />
      {complaint.value && (
        <p class="complaint" id={id} role="alert">
          {complaint.value}
        </p>
      )}
    </>
  );
}
