// The questions of `src/answers/question.rs`, and their answers.

/** `owner` is an entity such as `5v1`, an edge such as `5v1>7v2`, or empty for a resource. */
export type Field = { owner: string; path: string };

export type LiveStatus = {
  kind: "live";
  tick: number;
  entities: number;
  paused: boolean;
  may_pause: boolean;
  may_edit: boolean;
};
export type TapeStatus = {
  kind: "tape";
  start: number;
  end: number;
  finished: boolean;
  verified: number;
  failure: string | null;
  dropped: string[];
  same_setup: boolean | null;
};
export type Status = LiveStatus | TapeStatus;

export type Row = { entity: string; values: Record<string, string>; has_children: boolean };
export type Rows = { rows: Row[]; next: number | null; searched: string[] };
export type Line = {
  path: string;
  depth: number;
  label: string;
  text: string;
  kind: "number" | "text" | "word" | "entity" | "group" | "piece" | "more";
  from: number;
};
/** It has no lines if its type cannot be serialized. */
export type Shown = { name: string; transient: boolean; lines: Line[] | null };
export type Some<T> = { first: T[]; count: number };
export type Relation = { name: string; targets: Some<{ entity: string; value: Shown | null }>; sources: Some<string> };
export type Point = [entity: string, x: number, y: number, colour: number | null];
export type Sample = [tick: number, value: number | null];
export type System = { name: string; notes: string[]; waits: [earlier: number, why: string][] };
export type Change = {
  tick: number;
  system: string;
  place: [stage: string, position: number] | null;
  location: string | null;
  before: string | null;
  after: string | null;
};

/** A question, which knows the type of its answer. */
export type Question<T> = { body: unknown; answer?: T };

const plain = <T>(body: unknown): Question<T> => ({ body });
const look = <T>(body: unknown): Question<T> => plain({ look: body });
const history = <T>(body: unknown): Question<T> => plain({ history: body });

export const questions = {
  status: plain<Status>("status"),
  move: (how: "pause" | "step" | "resume") => plain<LiveStatus>(how),
  stay: plain<never>("stay"),
  edit: (field: Field, text: string) => plain<LiveStatus>({ edit: { field, text } }),
  timings: plain<Record<string, Record<number, number>> | null>("timings"),

  types: look<{ name: string; count: number; numbers: string[] }[]>("types"),
  list: (search: string, from: number, roots: boolean) => look<Rows>({ list: { search, from, roots } }),
  children: (entity: string, from: number) => look<Rows>({ children: { entity, from } }),
  entity: (entity: string) =>
    look<{ components: Shown[]; parent: string | null; children: Some<string>; relations: Relation[] } | null>({
      entity: { entity },
    }),
  value: (field: Field, from: number) => look<Line[]>({ value: { field, from } }),
  number: (field: Field) => look<Sample>({ number: { field } }),
  globals: look<{ resources: Shown[]; events: { name: string; sent: Some<string> }[]; sessions: Some<string> }>(
    "globals",
  ),
  plot: (search: string, axes: string[]) => look<{ points: Point[]; next: number | null }>({ plot: { search, axes } }),
  systems: look<{ title: string; systems: System[] }[]>("systems"),
  tables: look<{
    count: number;
    bytes: number;
    largest: { types: string[]; rows: number; bytes: number; sparse: boolean }[];
  }>("tables"),

  blame: (field: Field) => history<Change | null>({ blame: { field } }),
  first: (search: string) => history<{ tick: number; entity: string } | null>({ first: { search } }),
  diff: (other: number) => history<{ count: number; lines: string[] }>({ diff: { other } }),
  life: (entity: string) =>
    history<{ is_cut: boolean; moments: { tick: number; what: string; gains: string[]; loses: string[] }[] }>({
      life: { entity },
    }),
  series: (field: Field) => history<Sample[]>({ series: { field } }),
};

/** The server has refused the token, so another run of the game has the port. */
export class Stranger extends Error {}

type Options = {
  tick?: number | undefined;
  refresh?: boolean;
  signal?: AbortSignal;
  onProgress?: (tick: number) => void;
};

const ADDRESS = document.getElementById("root")?.dataset.api ?? "";

export async function ask<T>(question: Question<T>, { tick, refresh, signal, onProgress }: Options = {}): Promise<T> {
  const body = JSON.stringify({ question: question.body, tick, refresh });
  const response = await fetch(ADDRESS, { method: "POST", body, signal: signal ?? null });
  if (!response.ok || !response.body) {
    throw new (response.status === 403 ? Stranger : Error)(await response.text());
  }
  let unread = "";
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let last: { progress?: number; answer?: T; error?: string } = {};
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    const lines = (unread + piece.value).split("\n");
    unread = lines.pop() ?? "";
    for (const line of lines) {
      last = JSON.parse(line);
      if (last.progress !== undefined) onProgress?.(last.progress);
    }
  }
  if (last.answer === undefined) throw new Error(last.error ?? "the game has gone before it could answer");
  return last.answer;
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
