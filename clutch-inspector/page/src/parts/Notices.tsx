// What concerns the whole page: the link to the game, a tape's faults, and long work.

import { useEffect, useState } from "react";
import { Button, ProgressBar } from "react-aria-components";
import { useTasks } from "../answers";
import type { Status, TapeStatus } from "../api";
import type { Link as GameLink } from "../game";
import { Link } from "./basics";

const TROUBLES = {
  silent: "The game is not answering. It may be at a breakpoint, or its loop may not call Inspector::poll.",
  gone: "The game has gone. This page goes on as soon as it is back at this address.",
  stranger: "Another run of the game has this port. Open the address that it has printed.",
};

export function LinkNotice({ link, returns }: { link: GameLink; returns: number }) {
  const [greeted, setGreeted] = useState(0);
  useEffect(() => {
    const timer = setTimeout(() => setGreeted(returns), 4000);
    return () => clearTimeout(timer);
  }, [returns]);
  return (
    <div role="status">
      {link !== "up" && <p className="notice bad">{TROUBLES[link]}</p>}
      {link === "up" && returns > greeted && <p className="notice good">The game is back.</p>}
    </div>
  );
}

export function TapeNotice({ status: { failure, verified, dropped, same_setup, finished } }: { status: TapeStatus }) {
  return (
    <>
      {failure && (
        <p className="notice bad" role="alert">
          The tape stops verifying in <Link to={{ tick: verified }}>tick {verified}</Link>:{" "}
          {failure.replace(/^desync in tick \d+: /, "")}. The states up to there can be shown.
        </p>
      )}
      {same_setup === false && <p className="notice">This build has other systems than the one that was recorded.</p>}
      {dropped.length > 0 && <p className="notice">This build has no place for the tape's {dropped.join(", ")}.</p>}
      {!finished && <p className="notice">The recording was cut short, so it ends at its last whole tick.</p>}
    </>
  );
}

export function Progress({ status }: { status: Status }) {
  const slow = useTasks().filter((task) => task.isSlow);
  const tick = slow.find((task) => task.tick !== undefined)?.tick;
  const [start, end] = status.kind === "tape" ? [status.start, status.end] : [0, 1];
  if (slow.length === 0) return null;
  const cancel = () => {
    for (const task of slow) task.cancel();
  };
  return (
    <div className="progress">
      <ProgressBar
        aria-label="Progress"
        value={tick ?? start}
        minValue={start}
        maxValue={end}
        isIndeterminate={tick === undefined}
      >
        {({ percentage }) => (
          <>
            {tick === undefined ? "Working…" : `Replaying tick ${tick} of ${end}`}
            <div className="rail">
              <div style={{ width: `${percentage ?? 0}%` }} />
            </div>
          </>
        )}
      </ProgressBar>
      <Button onPress={cancel}>Cancel</Button>
    </div>
  );
}
