// node scenario.mjs MODULE COMMAND FILE [FILE]: what the `scenario` binary does, on wasm32.
import { readFileSync, writeFileSync } from "node:fs";

const [module, command, first, second] = process.argv.slice(2);
const [readFrom, writeTo] = command === "follow" ? [first, undefined] : [second, first];
const { exports } = (await WebAssembly.instantiate(readFileSync(module))).instance;
if (readFrom) readFileSync(readFrom).forEach((byte) => exports.put(byte));
const reportLength = exports[command]();
const bytes = [];
for (let byte = exports.take(); byte >= 0; byte = exports.take()) bytes.push(byte);
process.stdout.write(Buffer.from(bytes.slice(0, reportLength)));
if (writeTo) writeFileSync(writeTo, Buffer.from(bytes.slice(reportLength)));
