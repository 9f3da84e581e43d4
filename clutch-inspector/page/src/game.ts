// Whether the game is there, and what it is.

import { createContext, useContext, useEffect, useState } from "react";
import { ask, questions, type Status, Stranger } from "./api";

/** `silent` is a game that is there and does not answer. */
export type Link = "up" | "silent" | "gone" | "stranger";

export type Game = {
  status: Status;
  /** On a tape, the one that is shown. */
  tick: number | undefined;
  /** It grows each time the game is back, so that everything is asked again. */
  returns: number;
};

export const GameContext = createContext<Game | null>(null);

export function useGame(): Game {
  const game = useContext(GameContext);
  if (!game) throw new Error("there is no game yet");
  return game;
}

export const sleep = (milliseconds: number) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export function useConnection() {
  const [status, setStatus] = useState<Status | null>(null);
  const [link, setLink] = useState<Link>("up");
  const [returns, setReturns] = useState(0);

  useEffect(() => {
    const { signal, abort } = controller();
    void (async () => {
      for (let [isLost, isTape] = [false, false]; !signal.aborted; await sleep(isLost ? 500 : 200)) {
        // A tape's thread may be busy for long, and shows that by its progress.
        const timer = setTimeout(() => {
          isLost ||= !isTape;
          if (!isTape) setLink("silent");
        }, 2000);
        try {
          const status = await ask(questions.status, { signal });
          setStatus((old) => (JSON.stringify(old) === JSON.stringify(status) ? old : status));
          setLink("up");
          if (isLost) setReturns((count) => count + 1);
          [isLost, isTape] = [false, status.kind === "tape"];
        } catch (error) {
          isLost = true;
          setLink(error instanceof Stranger ? "stranger" : error instanceof TypeError ? "gone" : "silent");
        }
        clearTimeout(timer);
      }
    })();
    return abort;
  }, []);

  // A browser slows the timers of a hidden page, so an open request tells the game to stay paused.
  const isPaused = status?.kind === "live" && status.paused;
  useEffect(() => {
    const { signal, abort } = controller();
    if (isPaused) ask(questions.stay, { signal }).catch(() => {});
    return abort;
  }, [isPaused]);

  return { status, link, returns };
}

export function controller() {
  const inner = new AbortController();
  return { signal: inner.signal, abort: () => inner.abort() };
}
