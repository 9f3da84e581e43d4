// Small things that every view uses.

import { Fragment, type ReactNode } from "react";
import { Button, Input, NumberField } from "react-aria-components";
import type { Answer } from "../answers";
import type { Some } from "../api";
import { addressOf, type Move, select, usePlace } from "../place";

export const count = (number: number): string => number.toLocaleString("en");

export function Link({ to, children, label }: { to: Move; children: ReactNode; label?: string }) {
  usePlace();
  return (
    <a href={addressOf(to)} aria-label={label}>
      {children}
    </a>
  );
}

export const Handle = ({ entity }: { entity: string }) => <Link to={select(entity)}>{entity}</Link>;

/** Text from the game, with each handle in it as a link. */
export function Linked({ text }: { text: string }) {
  const pieces = text.split(/("(?:[^"\\]|\\.)*"|\b\d+v\d+\b)/);
  return pieces.map((piece, place) => (
    <Fragment key={String(place)}>{/^\d+v\d+$/.test(piece) ? <Handle entity={piece} /> : piece}</Fragment>
  ));
}

export const Note = ({ children }: { children: ReactNode }) => <p className="note">{children}</p>;

export function Rest({ of }: { of: Some<unknown> }) {
  return of.count > of.first.length && <span className="dim">and {count(of.count - of.first.length)} more</span>;
}

/** Shows an answer, or why there is none. */
export function Given<T>({ answer, children }: { answer: Answer<T>; children: (value: T) => ReactNode }) {
  if (answer.error !== undefined) {
    return (
      <p className="failure" role="alert">
        <span>{answer.error}</span> <Button onPress={answer.retry}>Try again</Button>
      </p>
    );
  }
  return answer.value === undefined ? <p className="note waiting">Asking…</p> : children(answer.value);
}

export function Section({ title, aside, children }: { title: string; aside?: ReactNode; children: ReactNode }) {
  return (
    <section aria-label={title}>
      <header>
        <h3>{title}</h3>
        {aside}
      </header>
      {children}
    </section>
  );
}

type TickFieldProps = { label: string; value: number; start: number; end: number; onChange: (tick: number) => void };

export function TickField({ label, value, start, end, onChange }: TickFieldProps) {
  return (
    <NumberField
      aria-label={label}
      value={value}
      minValue={start}
      maxValue={end}
      step={1}
      formatOptions={{ useGrouping: false }}
      onChange={(tick) => Number.isFinite(tick) && onChange(tick)}
    >
      <Input className="tick" />
    </NumberField>
  );
}

/** The term that searches for a type. */
export const termFor = (name: string): string => (/[\s=!<>~]/.test(name) ? JSON.stringify(name) : name);
