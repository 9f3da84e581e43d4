// What differs between two ticks of a tape.

import { useAnswer } from "../answers";
import { questions, type TapeStatus } from "../api";
import { count, Given, Link, Linked, Note, TickField } from "../parts/basics";
import { go, usePlace, whole } from "../place";

export function Diff({ status: { start, end }, tick }: { status: TapeStatus; tick: number }) {
  const pinned = usePlace().other;
  const other = whole(pinned, Math.max(start, tick - 1));
  const answer = useAnswer(questions.diff(other));
  return (
    <>
      <div className="toolbar">
        From tick <TickField label="From tick" value={other} {...{ start, end }} onChange={(other) => go({ other })} />
        to tick {tick}
        {pinned && <Link to={{ other: "" }}>Always from the tick before</Link>}
      </div>
      <div className="scroll">
        <Given answer={answer}>
          {({ count: differences, lines }) =>
            differences === 0 ? (
              <Note>The two states are the same. Choose another tick.</Note>
            ) : (
              <ul className="diff text" aria-label="Differences">
                {lines.map((line, place) => (
                  <li key={String(place)}>
                    <Linked text={line.replace(" != ", " → ")} />
                  </li>
                ))}
              </ul>
            )
          }
        </Given>
      </div>
      <footer className="dim">{answer.value && `${count(answer.value.count)} differences`}</footer>
    </>
  );
}
