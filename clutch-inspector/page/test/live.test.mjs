import assert from "node:assert/strict";
import { test } from "node:test";
import { field, open, picture, placeOf, role, search, start } from "./stage.mjs";

test("the arena is watched, paused, searched, edited and plotted", async (t) => {
  const page = await open(t, (await start(t, "arena", ["--units", "2000", "--inspect"])).url);
  const tick = role(page, "status", "Tick");
  await tick.filter({ hasText: /^([2-9]\d|\d{3,})$/ }).waitFor();
  await role(page, "button", "Pause").click();
  await role(page, "button", "Resume").waitFor();
  const paused = Number(await tick.textContent());
  await page.keyboard.press(".");
  await tick.filter({ hasText: String(paused + 1) }).waitFor();

  // By keyboard alone.
  await page.keyboard.press("/");
  await page.keyboard.type("Team = 2\n");
  await role(page, "rowheader", "0v1").waitFor({ state: "detached" });
  await page.getByRole("row").nth(1).focus();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Space");
  await field(page, "Team.0").filter({ hasText: "2" }).waitFor();
  const { entity } = placeOf(page);

  await role(page, "button", "Edit Health.0").click();
  await page.keyboard.type("99999\n");
  await page.getByText(/Nothing has changed.*i16/).waitFor();
  await picture(page, "entities");
  await role(page, "textbox", "New Health.0").fill("12345");
  await page.keyboard.press("Enter");
  await search(page, "Health > 12000");
  await page.getByText("1 shown").waitFor();
  await role(page, "rowheader", entity).waitFor();
  assert.equal(Number(await tick.textContent()), paused + 1);
  await search(page, "Helth");
  await page.getByText("names no component").waitFor();
  await search(page, "");

  await role(page, "button", "Resume").click();
  await role(page, "link", "History of Position.0.0").click();
  await role(page, "img", "Position.0.0 over time").waitFor();
  await role(page, "tab", "Plot").click();
  await page.getByLabel("Colour").selectOption("Team.0");
  await page.locator(".key").nth(3).waitFor();
  await picture(page, "plot");
  await role(page, "img", "Position.0.1 against Position.0.0").click({ position: { x: 700, y: 100 } });
  await page.waitForURL(() => placeOf(page).entity !== entity);
  await role(page, "heading", `Entity ${placeOf(page).entity}`).waitFor();

  await role(page, "tab", "Systems").click();
  await page.getByText("in a recent tick").waitFor();
  await page.getByText("waits for").first().waitFor();
  await picture(page, "systems");
  await role(page, "tab", "Memory").click();
  await role(page, "cell", "Health Position Reload Team Velocity").waitFor();
  await role(page, "tab", "Resources").click();
  await field(page, "Field.size").waitFor();
  await picture(page, "resources");
});

test("a server is only looked at", async (t) => {
  const page = await open(t, (await start(t, "dungeon", ["serve", "--address", "127.0.0.1:0", "--inspect"])).url);
  await page.getByText("only looking").waitFor();
  assert.equal(await role(page, "button", "Pause").count(), 0);
});

test("strings stay text, huge values come in pieces, and handles are links", async (t) => {
  const page = await open(t, `${(await start(t, "oddities", ["127.0.0.1:0"])).url}#tree=1`, "dark");
  await page.getByRole("row", { name: "0v1" }).getByRole("button").click();
  await page.getByRole("row", { name: "1v1" }).getByText("Hoard").click();
  await field(page, "Name.0").filter({ hasText: "<img src=x" }).waitFor();
  await page.getByText("transient, no Serialize").waitFor();
  assert.equal(await field(page, "Hoard.0[32]").count(), 0);
  await role(page, "button", "9968 more…").click();
  await field(page, "Hoard.0[63]").filter({ hasText: "63" }).waitFor();

  await role(role(page, "region", "Parent"), "link", "0v1").click();
  await role(field(page, "Kit.pet"), "link", "1v1").waitFor();
  await picture(page, "tree");
  await role(role(page, "region", "Owes"), "link", "2v1").click();
  await field(page, "Owes.0").filter({ hasText: "3" }).waitFor();
  await page.goBack();
  await role(page, "heading", "Entity 0v1").waitFor();
  assert.deepEqual([await page.title(), await page.locator("img").count()], ["clutch inspector", 0]);
});

test("it says when the game hangs, when it has gone, and when it is back", async (t) => {
  const env = { CLUTCH_INSPECTOR_TOKEN: "a0".repeat(8) };
  const game = await start(t, "oddities", ["127.0.0.1:0"], env);
  const [page, address] = [await open(t, game.url), new URL(game.url).host];
  await role(page, "rowheader", "2v1").waitFor();
  game.child.kill("SIGSTOP");
  await page.getByText("The game is not answering").waitFor();
  await game.stop();
  await page.getByText("The game has gone").waitFor();
  await picture(page, "gone");
  const second = await start(t, "oddities", [address], env);
  await page.getByText("The game is back").waitFor();
  await second.stop();
  await start(t, "oddities", [address]);
  await page.getByText("Another run of the game").waitFor();
});
