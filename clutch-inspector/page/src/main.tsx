import { type ReactNode, useEffect, useMemo, useState } from "react";
import { Button, Tab, TabList, TabPanel, Tabs } from "react-aria-components";
import { createRoot } from "react-dom/client";
import type { Status } from "./api";
import { GameContext, useConnection } from "./game";
import { Note } from "./parts/basics";
import { Details } from "./parts/Details";
import { LinkNotice, Progress, TapeNotice } from "./parts/Notices";
import { LiveTransport, TapeTransport } from "./parts/Transport";
import { go, usePlace, whole } from "./place";
import { Diff } from "./views/Diff";
import { Entities } from "./views/Entities";
import { Globals } from "./views/Globals";
import { Memory } from "./views/Memory";
import { Plot } from "./views/Plot";
import { Systems } from "./views/Systems";
import "./style.css";

function App() {
  const [{ status, link, returns }, place] = [useConnection(), usePlace()];
  const tick =
    status?.kind === "tape" ? Math.min(Math.max(whole(place.tick, status.start), status.start), status.end) : undefined;
  const game = useMemo(() => status && { status, tick, returns }, [status, tick, returns]);
  return (
    <GameContext value={game}>
      <header className="top">
        <h1>
          clutch <span className="dim">inspector</span>
        </h1>
        {status?.kind === "live" && <LiveTransport status={status} />}
        {status?.kind === "tape" && <TapeTransport status={status} tick={tick ?? status.start} />}
        <Theme />
      </header>
      <LinkNotice link={link} returns={returns} />
      {status?.kind === "tape" && <TapeNotice status={status} />}
      {status ? (
        <main data-stale={link !== "up"}>
          <Views status={status} tick={tick} />
          <Details />
          <Progress status={status} />
        </main>
      ) : (
        <Note>Waiting for the game…</Note>
      )}
    </GameContext>
  );
}

function Views({ status, tick }: { status: Status; tick: number | undefined }) {
  const views = new Map<string, ReactNode>([
    ["Entities", <Entities key="" />],
    ["Resources", <Globals key="" />],
    ["Plot", <Plot key="" />],
    ["Systems", <Systems key="" />],
    ["Memory", <Memory key="" />],
  ]);
  if (status.kind === "tape" && tick !== undefined) views.set("Diff", <Diff status={status} tick={tick} />);
  const [titles, { view }] = [[...views.keys()], usePlace()];
  const shown = titles.find((title) => title.toLowerCase() === view) ?? "Entities";
  return (
    <Tabs selectedKey={shown} onSelectionChange={(title) => go({ view: String(title).toLowerCase() })}>
      <TabList aria-label="Views">
        {titles.map((title) => (
          <Tab key={title} id={title}>
            {title}
          </Tab>
        ))}
      </TabList>
      <TabPanel key={shown} id={shown}>
        {views.get(shown)}
      </TabPanel>
    </Tabs>
  );
}

/** It follows the system's until it is switched. */
function Theme() {
  const [theme, setTheme] = useState(localStorage.getItem("theme"));
  useEffect(() => {
    document.documentElement.style.colorScheme = theme ?? "";
    if (theme) localStorage.setItem("theme", theme);
  }, [theme]);
  const isDark = () => (theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches);
  return (
    <Button className="theme" aria-label="Light or dark" onPress={() => setTheme(isDark() ? "light" : "dark")}>
      ◐
    </Button>
  );
}

const root = document.getElementById("root");
if (root) createRoot(root).render(<App />);
