// Asking from a component, and keeping track of what takes long.

import { useEffect, useState, useSyncExternalStore } from "react";
import { ask, messageOf, type Question } from "./api";
import { controller, sleep, useGame } from "./game";

/** A question that the user is waiting for. `tick` is where its replay has got to. */
export type Task = { tick?: number; isSlow?: boolean; cancel: () => void };

let tasks = new Map<symbol, Task>();
const listeners = new Set<() => void>();

function setTask(id: symbol, task: Task | null): void {
  tasks = new Map(tasks);
  if (task) tasks.set(id, task);
  else tasks.delete(id);
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export const useTasks = (): Task[] => [...useSyncExternalStore(subscribe, () => tasks).values()];
export const isIdle = (): boolean => tasks.size === 0;

async function askAsTask<T>(question: Question<T>, tick: number | undefined, outer: AbortSignal): Promise<T> {
  const [id, own] = [Symbol(), new AbortController()];
  const cancel = () => own.abort(new Error("It was cancelled."));
  const timer = setTimeout(() => setTask(id, { ...tasks.get(id), cancel, isSlow: true }), 300);
  const onProgress = (tick: number) => setTask(id, { ...tasks.get(id), cancel, tick });
  setTask(id, { cancel });
  try {
    return await ask(question, { tick, signal: AbortSignal.any([outer, own.signal]), onProgress });
  } catch (error) {
    throw own.signal.reason ?? error;
  } finally {
    clearTimeout(timer);
    setTask(id, null);
  }
}

export type Answer<T> = { value?: T | undefined; error?: string | undefined; retry: () => void };

type Options = {
  /** In a live game, the milliseconds after which it is asked again. */
  every?: number;
  /** On a tape, the tick that it is about, if that is not the one shown. With `null` it is about none. */
  tick?: number | null;
};

/** The last answer stays while the same question is asked about another tick. */
export function useAnswer<T>(question: Question<T> | null, options: Options = {}): Answer<T> {
  const game = useGame();
  const [state, setState] = useState<{ key: string; value?: T; error?: string }>({ key: "" });
  const [tries, setTries] = useState(0);
  const key = question ? JSON.stringify(question) : "";
  const tick = options.tick === undefined ? game.tick : (options.tick ?? undefined);
  const every = game.status.kind === "live" ? (options.every ?? 250) : Number.POSITIVE_INFINITY;

  // biome-ignore lint/correctness/useExhaustiveDependencies: a new try, or the game's return, is a reason to ask again
  useEffect(() => {
    const { signal, abort } = controller();
    void (async () => {
      for (let refresh = false; key && !signal.aborted; refresh = true) {
        const question: Question<T> = JSON.parse(key);
        try {
          const value = await (refresh ? ask(question, { refresh, signal }) : askAsTask(question, tick, signal));
          if (!signal.aborted) setState({ key, value });
        } catch (error) {
          // If the game has gone, the page says so once, and keeps what it shows.
          if (!signal.aborted && !(error instanceof TypeError)) setState({ key, error: messageOf(error) });
          if (!refresh && error instanceof Error && error.message.endsWith("cancelled.")) return;
        }
        if (!Number.isFinite(every)) return;
        await sleep(every);
      }
    })();
    return abort;
  }, [key, tick, every, tries, game.returns]);

  const retry = () => {
    setState({ key: "" });
    setTries(tries + 1);
  };
  return state.key === key ? { value: state.value, error: state.error, retry } : { retry };
}
