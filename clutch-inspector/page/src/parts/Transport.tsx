// The controls of time: pausing a live game, and moving through a tape.

import { useEffect, useState } from "react";
import { Button, Slider, SliderThumb, SliderTrack } from "react-aria-components";
import { isIdle } from "../answers";
import { ask, type LiveStatus, questions, type TapeStatus } from "../api";
import { go } from "../place";
import { count, TickField } from "./basics";
import { useKey } from "./keys";

const TICKS_PER_SECOND = 30;

export function LiveTransport({ status }: { status: LiveStatus }) {
  // If that fails the game has gone, which the page says anyway.
  const move = (how: "pause" | "step" | "resume") => status.may_pause && ask(questions.move(how)).catch(() => {});
  const toggle = () => move(status.paused ? "resume" : "pause");
  useKey("k", toggle);
  useKey(".", () => move("step"));
  return (
    <div className="transport">
      {status.may_pause && (
        <>
          <Button className="primary" onPress={toggle}>
            {status.paused ? "Resume" : "Pause"}
          </Button>
          <Button onPress={() => move("step")}>Step</Button>
        </>
      )}
      <span className={status.paused ? "state paused" : "state"}>{status.paused ? "paused" : "live"}</span>
      <span className="text">
        tick{" "}
        <output aria-label="Tick" aria-live="off">
          {status.tick}
        </output>
      </span>
      <span className="dim">{count(status.entities)} entities</span>
      {!status.may_pause && <span className="badge">only looking</span>}
    </div>
  );
}

export function TapeTransport({
  status: { start, end, verified, failure },
  tick,
}: {
  status: TapeStatus;
  tick: number;
}) {
  const [isPlaying, setPlaying] = useState(false);
  const last = failure ? verified : end;
  const step = (ticks: number) => go({ tick: Math.min(Math.max(tick + ticks, start), last) }, "replace");
  useKey("k", () => setPlaying(!isPlaying));
  useKey(",", () => step(-1));
  useKey(".", () => step(1));

  // It plays no faster than the page can follow.
  useEffect(() => {
    if (tick >= last) setPlaying(false);
    else if (isPlaying) {
      const timer = setInterval(() => isIdle() && go({ tick: tick + 1 }, "replace"), 1000 / TICKS_PER_SECOND);
      return () => clearInterval(timer);
    }
  }, [isPlaying, tick, last]);

  const share = (tick: number) => `${(100 * (tick - start)) / Math.max(1, end - start)}%`;
  return (
    <div className="transport">
      <Button aria-label="Step back" onPress={() => step(-1)}>
        ‹
      </Button>
      <Button className="primary" onPress={() => setPlaying(!isPlaying)}>
        {isPlaying ? "Pause" : "Play"}
      </Button>
      <Button aria-label="Step" onPress={() => step(1)}>
        ›
      </Button>
      <TickField label="Tick" value={tick} start={start} end={end} onChange={(tick) => go({ tick })} />
      <Slider
        aria-label="Scrubber"
        value={tick}
        minValue={start}
        maxValue={end}
        onChange={(tick) => go({ tick }, "replace")}
      >
        <SliderTrack>
          <div className={failure ? "rail broken" : "rail"}>
            <div style={{ width: share(verified) }} />
          </div>
          <SliderThumb />
        </SliderTrack>
      </Slider>
      <span className="dim">
        of {end}
        {failure ? "" : verified === end ? ", verified" : `, verified to ${verified}`}
      </span>
    </div>
  );
}
