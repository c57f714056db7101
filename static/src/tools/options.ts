export { option, type Setting } from "../state/options";
