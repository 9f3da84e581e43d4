// The past of the chosen field: who changed it last, and its course.

import { useEffect, useState } from "react";
import { useAnswer } from "../answers";
import { type Change, type Field, questions, type Sample } from "../api";
import { useGame } from "../game";
import { go, usePlace, whole } from "../place";
import { Given, Link, Linked, Note, Section } from "./basics";
import { Canvas } from "./Canvas";

/** How many samples of a live game are kept. */
const SAMPLES = 600;

export function History({ field }: { field: Field }) {
  const { tick } = useGame();
  const close = <Link to={{ owner: "", path: "", asked: "" }}>close</Link>;
  return (
    <Section title={`${field.path}${field.owner && ` of ${field.owner.replace(">", " → ")}`}`} aside={close}>
      {tick === undefined ? <LiveCourse field={field} /> : <Past field={field} tick={tick} />}
    </Section>
  );
}

function Past({ field, tick }: { field: Field; tick: number }) {
  const asked = whole(usePlace().asked, tick);
  const blame = useAnswer(questions.blame(field), { tick: asked });
  // It replays the whole tape, so it waits for the blame.
  const series = useAnswer(blame.value === undefined ? null : questions.series(field), { tick: null });
  return (
    <>
      <Given answer={blame}>
        {(change) => (change ? <Blame change={change} /> : <Note>Nothing has changed it before tick {asked}.</Note>)}
      </Given>
      <p className="actions">
        {blame.value && <Link to={{ asked: blame.value.tick }}>The change before</Link>}
        {asked !== tick && <Link to={{ asked: tick }}>The last before tick {tick}</Link>}
      </p>
      {blame.value !== undefined && (
        <Given answer={series}>{(samples) => <Course path={field.path} samples={samples} tick={tick} />}</Given>
      )}
    </>
  );
}

function Blame({ change: { tick, system, place, location, before, after } }: { change: Change }) {
  return (
    <div className="blame">
      <p>
        <Link to={{ tick, view: "systems", system: place?.join("/") ?? "" }}>{system}</Link> changed it in{" "}
        <Link to={{ tick }}>tick {tick}</Link>
      </p>
      <p className="text">
        <del>
          <Linked text={before ?? "absent"} />
        </del>{" "}
        →{" "}
        <ins>
          <Linked text={after ?? "absent"} />
        </ins>
      </p>
      {location && <p className="text dim">by a command from {location}</p>}
    </div>
  );
}

function LiveCourse({ field }: { field: Field }) {
  const answer = useAnswer(questions.number(field), { every: 100 });
  const [samples, setSamples] = useState<Sample[]>([]);
  const latest = answer.value;
  useEffect(() => {
    if (latest) setSamples((old) => [...old.filter(([tick]) => tick < latest[0]).slice(-SAMPLES), latest]);
  }, [latest]);
  return (
    <>
      <Given answer={answer}>{() => <Course path={field.path} samples={samples} />}</Given>
      <Note>To learn who changed it, record a tape and open that.</Note>
    </>
  );
}

function Course({ path, samples, tick }: { path: string; samples: Sample[]; tick?: number }) {
  const numbers = samples.flatMap(([, value]) => value ?? []);
  if (numbers.length === 0) return <Note>It holds no number to draw.</Note>;
  const line = { showLine: true, pointRadius: 0, borderWidth: 1.5 };
  const data = samples.map(([x, y]) => ({ x, y: y ?? Number.NaN }));
  const now = tick === undefined ? [] : [Math.min(...numbers), Math.max(...numbers)].map((y) => ({ x: tick, y }));
  return (
    <Canvas
      label={`${path} over time`}
      datasets={[
        { ...line, data, stepped: tick !== undefined, borderColor: "#4c8dff" },
        { ...line, data: now, borderColor: "#e8833a" },
      ]}
      options={{
        scales: {
          x: { bounds: "data", ticks: { precision: 0, includeBounds: false, maxTicksLimit: 6 } },
          y: { ticks: { maxTicksLimit: 5 } },
        },
        plugins: { tooltip: { enabled: false } },
        onClick: ({ x }, _, chart) => {
          const clicked = chart.scales.x?.getValueForPixel(x ?? 0);
          if (tick !== undefined && clicked !== undefined) go({ tick: Math.max(0, Math.round(clicked)) });
        },
      }}
    />
  );
}
