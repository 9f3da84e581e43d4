// Real programs on loopback, and a real Chromium.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

const root = fileURLToPath(new URL("../../..", import.meta.url));
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
after(() => browser.close());

export const program = (name) => resolve(root, process.env.CARGO_TARGET_DIR ?? "target", "debug/examples", name);

/** Starts an example, which ends with the test, and gives the address that it prints. */
export async function start(t, name, args, env = {}) {
  const child = spawn(program(name), args, { env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "inherit"] });
  const exit = once(child, "exit");
  const stop = () => child.kill("SIGKILL") && exit;
  t.after(stop);
  for await (const line of createInterface(child.stdout)) {
    if (line.startsWith("inspect at ")) return { url: line.slice("inspect at ".length), child, stop };
  }
  assert.fail(`${name} has printed no address`);
}

/** Opens a page on a laptop's screen. The test fails if its script does. */
export async function open(t, url, colorScheme = "light") {
  const page = await browser.newPage({ viewport: { width: 1366, height: 768 }, colorScheme });
  const errors = [];
  page.setDefaultTimeout(30_000);
  page.on("pageerror", (error) => errors.push(error.message));
  t.after(() => page.close().then(() => assert.deepEqual(errors, [])));
  await page.goto(url);
  return page;
}

export async function picture(page, name) {
  if (!process.env.SCREENSHOTS) return;
  await page.waitForTimeout(700);
  await page.screenshot({ path: resolve(process.env.SCREENSHOTS, `${name}.png`) });
}

export const role = (within, kind, name) => within.getByRole(kind, { name, exact: true });
export const placeOf = (page) => Object.fromEntries(new URLSearchParams(new URL(page.url()).hash.slice(1)));

export async function search(page, text) {
  await role(page, "searchbox", "Search").fill(text);
  await page.keyboard.press("Enter");
}

/** The line of a field in the side panel. */
export const field = (page, path) => page.locator(".line").filter({ has: role(page, "link", `History of ${path}`) });
