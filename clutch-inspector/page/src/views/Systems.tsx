// The stages in order, with what each system takes, touches and waits for.

import { useEffect, useRef } from "react";
import { useAnswer } from "../answers";
import { questions, type System } from "../api";
import { useGame } from "../game";
import { Given, Link, Note, Section } from "../parts/basics";
import { usePlace } from "../place";

const duration = (micros: number) => (micros < 1000 ? `${micros.toFixed(1)} µs` : `${(micros / 1000).toFixed(2)} ms`);

export function Systems() {
  const [{ tick }, { system: chosen }] = [useGame(), usePlace()];
  const answer = useAnswer(questions.systems, { every: 10_000, tick: null });
  const timings = useAnswer(questions.timings, { every: 1000 }).value;
  const times = Object.values(timings ?? {}).flatMap((stage) => Object.values(stage));
  const [total, longest] = [times.reduce((sum, time) => sum + time, 0), Math.max(0, ...times)];
  return (
    <>
      <div className="scroll">
        <Given answer={answer}>
          {(stages) =>
            stages.length === 0 ? (
              <Note>This world has no systems. Add some with World::add_schedule.</Note>
            ) : (
              stages.map(({ title, systems }) => (
                <Section key={title} title={title}>
                  <ol className="systems">
                    {systems.map((system, position) => (
                      <SystemLine
                        key={String(position)}
                        {...{ system, systems, title, longest }}
                        time={timings?.[title]?.[position]}
                        isChosen={chosen === `${title}/${position}`}
                      />
                    ))}
                  </ol>
                </Section>
              ))
            )
          }
        </Given>
      </div>
      <footer className="dim">
        {timings
          ? `${duration(total)} in ${tick === undefined ? "a recent tick" : `tick ${tick}`}, with the systems run one at a time. Each has the time of its commands too.`
          : "Times come with the next tick that runs."}
      </footer>
    </>
  );
}

type LineProps = {
  system: System;
  systems: System[];
  title: string;
  time: number | undefined;
  longest: number;
  isChosen: boolean;
};

function SystemLine({ system, systems, title, time, longest, isChosen }: LineProps) {
  const item = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (isChosen) item.current?.scrollIntoView({ block: "center" });
  }, [isChosen]);
  return (
    <li ref={item} aria-current={isChosen}>
      <b className="text">{system.name}</b>
      <div>
        <span className="text">{time === undefined ? "–" : duration(time)}</span>
        <div className="bar" style={{ width: `${(100 * (time ?? 0)) / (longest || 1)}%` }} />
      </div>
      <div>
        <p>{system.notes.join("; ")}</p>
        {system.waits.map(([earlier, why]) => (
          <p key={`${earlier} ${why}`} className="dim">
            waits for <Link to={{ system: `${title}/${earlier}` }}>{systems[earlier]?.name}</Link>: {why}
          </p>
        ))}
      </div>
    </li>
  );
}
