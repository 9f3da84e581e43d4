// The search, which the list and the plot share.

import { type ReactNode, useEffect, useRef, useState } from "react";
import { Button, Input, SearchField } from "react-aria-components";
import { useAnswer } from "../answers";
import { questions } from "../api";
import { useGame } from "../game";
import { go, select, usePlace } from "../place";
import { Given, Note } from "./basics";
import { useKey } from "./keys";

export function Search({ children }: { children?: ReactNode }) {
  const [{ search = "" }, { tick }] = [usePlace(), useGame()];
  const [typed, setTyped] = useState(search);
  const [sought, setSought] = useState<string>();
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => setTyped(search), [search]);
  useKey("/", () => input.current?.focus());

  const submit = (search: string) => go({ search, from: "" });
  const seek = () => {
    submit(typed);
    setSought(typed);
  };
  return (
    <>
      <div className="toolbar">
        <SearchField aria-label="Search" value={typed} onChange={setTyped} onSubmit={submit} onClear={() => submit("")}>
          <Input ref={input} spellCheck={false} placeholder={'Health < 30  !Pilot  Name ~ "gob"  (Enter searches)'} />
        </SearchField>
        {tick !== undefined && (
          <Button isDisabled={!typed.trim()} onPress={seek}>
            First tick that matches
          </Button>
        )}
        {children}
      </div>
      {sought === search && <First search={search} onFound={() => setSought(undefined)} />}
    </>
  );
}

function First({ search, onFound }: { search: string; onFound: () => void }) {
  const answer = useAnswer(questions.first(search), { tick: null });
  useEffect(() => {
    if (!answer.value) return;
    go({ tick: answer.value.tick, ...select(answer.value.entity) });
    onFound();
  }, [answer.value, onFound]);
  return <Given answer={answer}>{(found) => !found && <Note>Nothing matches at any tick of this tape.</Note>}</Given>;
}
