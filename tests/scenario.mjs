// node scenario.mjs MODULE SAVE_TO [LOAD_FROM]: what the `scenario` binary does, on wasm32.
import { readFileSync, writeFileSync } from "node:fs";

const [module, saveTo, loadFrom] = process.argv.slice(2);
const { put, play, take } = (await WebAssembly.instantiate(readFileSync(module))).instance.exports;
if (loadFrom) readFileSync(loadFrom).forEach((byte) => put(byte));
const reportLength = play();
const bytes = [];
for (let byte = take(); byte >= 0; byte = take()) bytes.push(byte);
process.stdout.write(Buffer.from(bytes.slice(0, reportLength)));
writeFileSync(saveTo, Buffer.from(bytes.slice(reportLength)));
