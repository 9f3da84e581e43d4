// Where the user is. It lives in the address, so that reload, back and a shared link work.

import { useMemo, useSyncExternalStore } from "react";

type Key =
  | "view"
  | "tick"
  | "search"
  | "tree"
  // The slot at which the list starts.
  | "from"
  | "entity"
  // The chosen field, and the tick from which its blame looks back.
  | "owner"
  | "path"
  | "asked"
  // The axes of the plot.
  | "x"
  | "y"
  | "colour"
  // The other tick of the diff.
  | "other"
  | "system";

export type Place = Partial<Record<Key, string>>;
/** An empty value drops its key. */
export type Move = Partial<Record<Key, string | number>>;

export function addressOf(move: Move): string {
  const parameters = new URLSearchParams(location.hash.slice(1));
  for (const [key, value] of Object.entries(move)) {
    if (value === "") parameters.delete(key);
    else parameters.set(key, String(value));
  }
  return `#${parameters}`;
}

/** A move that is one of many, as in scrubbing, should `replace` the last in the browser's history. */
export function go(move: Move, how: "assign" | "replace" = "assign"): void {
  location[how](addressOf(move));
}

function subscribe(onChange: () => void): () => void {
  addEventListener("hashchange", onChange);
  return () => removeEventListener("hashchange", onChange);
}

export function usePlace(): Place {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  return useMemo(() => Object.fromEntries(new URLSearchParams(hash.slice(1))), [hash]);
}

/** A whole number from the address, which anyone may have typed. */
export function whole(text: string | undefined, otherwise: number): number {
  return text && /^\d{1,15}$/.test(text) ? Number(text) : otherwise;
}

export const select = (entity: string): Move => ({ entity, owner: "", path: "", asked: "" });
