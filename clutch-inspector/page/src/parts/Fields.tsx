// A value, with a line for each field.

import { useState } from "react";
import { Button, FieldError, Input, TextField } from "react-aria-components";
import { useAnswer } from "../answers";
import { ask, type Field, type Line, messageOf, questions, type Shown } from "../api";
import { useGame } from "../game";
import { usePlace } from "../place";
import { Given, Handle, Link } from "./basics";

export function Value({ owner, shown }: { owner: string; shown: Shown }) {
  const note = [shown.transient && "transient", !shown.lines && "no Serialize"].filter(Boolean).join(", ");
  return (
    <div className="value">
      {note && <span className="badge">{note}</span>}
      {shown.lines ? (
        <Lines owner={owner} lines={shown.lines} name={shown.name} depth={0} />
      ) : (
        <div className="line">
          <b>{shown.name}</b>
        </div>
      )}
    </div>
  );
}

function Lines({ owner, lines, name, depth }: { owner: string; lines: Line[]; name?: string; depth: number }) {
  return lines.map((line, place) => {
    const shifted = { ...line, depth: line.depth + depth, label: place === 0 && name ? name + line.label : line.label };
    return line.kind === "more" ? (
      <More key={`${line.path} ${line.from}`} owner={owner} line={shifted} />
    ) : (
      <FieldLine key={line.path} owner={owner} line={shifted} />
    );
  });
}

const indent = (line: Line) => ({ paddingInlineStart: `${line.depth * 0.9}rem` });

/** The next piece of a large value. */
function More({ owner, line }: { owner: string; line: Line }) {
  const [isOpen, setOpen] = useState(false);
  const answer = useAnswer(isOpen ? questions.value({ owner, path: line.path }, line.from) : null, { every: 1000 });
  if (!isOpen) {
    return (
      <div className="line" style={indent(line)}>
        <Button className="quiet" onPress={() => setOpen(true)}>
          {line.text}…
        </Button>
      </div>
    );
  }
  // A group's own line is there already.
  const fresh = (lines: Line[]) => (lines[0]?.kind === "group" ? lines.slice(1) : lines);
  return (
    <Given answer={answer}>{(lines) => <Lines owner={owner} lines={fresh(lines)} depth={line.depth - 1} />}</Given>
  );
}

function FieldLine({ owner, line }: { owner: string; line: Line }) {
  const [{ status, tick }, place] = [useGame(), usePlace()];
  const [isEditing, setEditing] = useState(false);
  const mayEdit = status.kind === "live" && status.may_edit && line.kind !== "group" && line.kind !== "piece";
  const isChosen = place.path === line.path && (place.owner ?? "") === owner;
  return (
    <div className="line" aria-current={isChosen}>
      <span className={line.depth ? "label" : "label type"} style={indent(line)}>
        <Link to={{ owner, path: line.path, asked: tick ?? "" }} label={`History of ${line.path}`}>
          {line.label}
        </Link>
      </span>
      {isEditing ? (
        <Editor field={{ owner, path: line.path }} text={line.text} onDone={() => setEditing(false)} />
      ) : (
        <>
          <span className={`text ${line.kind}`}>
            {line.kind === "entity" ? <Handle entity={line.text} /> : line.text}
          </span>
          {mayEdit && (
            <Button className="quiet" aria-label={`Edit ${line.path}`} onPress={() => setEditing(true)}>
              edit
            </Button>
          )}
        </>
      )}
    </div>
  );
}

function Editor({ field, text, onDone }: { field: Field; text: string; onDone: () => void }) {
  const [typed, setTyped] = useState(text);
  const [error, setError] = useState<string>();
  return (
    <TextField
      aria-label={`New ${field.path}`}
      autoFocus
      value={typed}
      isInvalid={error !== undefined}
      onChange={setTyped}
      onKeyDown={({ key }) => {
        if (key === "Escape") onDone();
        if (key === "Enter") ask(questions.edit(field, typed)).then(onDone, (error) => setError(messageOf(error)));
      }}
    >
      <Input onFocus={(event) => event.target.select()} />
      <FieldError>Nothing has changed: {error}</FieldError>
    </TextField>
  );
}
