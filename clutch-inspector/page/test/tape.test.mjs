import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { field, open, picture, placeOf, program, role, search, start } from "./stage.mjs";

test("on a dungeon tape, blame finds what lowered a hero's health, and lands on that tick", async (t) => {
  const folder = mkdtempSync(join(tmpdir(), "clutch-"));
  t.after(() => rmSync(folder, { recursive: true }));
  execFileSync(program("dungeon"), ["--headless", "--floors", "1", "--record", join(folder, "tape")]);
  const page = await open(t, (await start(t, "dungeon", ["inspect", join(folder, "tape")])).url, "dark");

  await role(page, "searchbox", "Search").fill("Hero Vitality.left < 15");
  await role(page, "button", "First tick that matches").click();
  await field(page, "Vitality.left").waitFor();
  const hurt = Number(placeOf(page).tick) - 1;
  await role(page, "button", "Step").click();
  await search(page, "Kind != Wall");
  await role(page, "link", "History of Vitality.left").click();
  await page.getByText(`hurt changed it in tick ${hurt}`).waitFor();
  await role(page, "img", "Vitality.left over time").waitFor();
  await picture(page, "blame");
  const [before, after] = await Promise.all(["del", "ins"].map((tag) => page.locator(`.blame ${tag}`).textContent()));
  assert.ok(Number(after) < 15 && Number(before) >= 15, `${before} to ${after}`);

  await role(page, "link", "hurt").click();
  await page.locator("li[aria-current=true]").filter({ hasText: "hurt" }).waitFor();
  await page.reload();
  assert.equal(await role(page, "textbox", "Tick").inputValue(), String(hurt));
  await field(page, "Vitality.left").getByText(before, { exact: true }).waitFor();
  await picture(page, "culprit");

  await role(page, "tab", "Diff").click();
  await role(page, "button", "Step").click();
  await page.getByText(`Vitality.left: ${before} → ${after}`).waitFor();
  await role(page, "button", "Trace its life").click();
  await page.getByText("appears").waitFor();
  await picture(page, "diff");

  await role(page, "button", "Play").click();
  await page.waitForURL(() => Number(placeOf(page).tick) > hurt + 5);
  await role(page, "button", "Pause").click();
  await page.getByRole("slider").press("Home");
  await page.getByText("It is not alive at tick 0").waitFor();
});

test("long work shows its progress and can be cancelled", async (t) => {
  const page = await open(t, (await start(t, "oddities", ["127.0.0.1:0", "30000"])).url);
  await role(page, "searchbox", "Search").fill("Health = 1");
  await role(page, "button", "First tick that matches").click();
  await page.getByText(/Replaying tick \d+ of 30000/).waitFor();
  await role(page, "button", "Cancel").click();
  await page.getByText("It was cancelled").first().waitFor();
  await search(page, "Kit");
  await page.getByText("1 shown").waitFor();
});

test("it says where and how a tape stops verifying", async (t) => {
  const page = await open(t, `${(await start(t, "oddities", ["127.0.0.1:0", "50"])).url}#tick=48&entity=0v1`);
  await page.getByText(/The tape stops verifying in tick 45.*Clock/).waitFor();
  await role(page, "link", "tick 45").click();
  await role(page, "link", "History of Health.0").click();
  await page.getByText(/by a command from .*game\.rs:\d+/).waitFor();
  await picture(page, "desync");
});
