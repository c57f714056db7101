import { computed } from "@preact/signals";
import { shown } from "./shown";

/** The warnings worth showing. An input's default value is in plain sight on its slider. */
export const warnings = computed(
  () => shown.value?.answer.warnings.filter(({ code }) => code !== "default") ?? [],
);
