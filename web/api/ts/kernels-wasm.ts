// A file of its own in the package, so that only the first call that needs it loads it.
export { default } from "../build/generated/kernels.js";
