// What belongs to no entity.

import { useAnswer } from "../answers";
import { questions } from "../api";
import { count, Given, Linked, Note, Rest, Section } from "../parts/basics";
import { Value } from "../parts/Fields";

export function Globals() {
  return (
    <div className="scroll columns">
      <Given answer={useAnswer(questions.globals, { every: 500 })}>
        {({ resources, events, sessions }) => (
          <>
            <Section title="Resources">
              {resources.map((shown) => (
                <Value key={shown.name} owner="" shown={shown} />
              ))}
              {resources.length === 0 && <Note>There are none. Add one with World::insert_resource.</Note>}
            </Section>
            <div>
              <Section title="Sessions">
                <p className="handles text">
                  {sessions.first.map((session) => (
                    <span key={session}>{session}</span>
                  ))}
                  <Rest of={sessions} />
                </p>
                {sessions.count === 0 && <Note>Nobody has joined.</Note>}
              </Section>
              <Section title="Events of the last tick">
                {events.map(({ name, sent }) => (
                  <div key={name} className="value">
                    <div className="line">
                      <span className="label type">{name}</span>
                      <span className="dim">{count(sent.count)}</span>
                    </div>
                    {sent.first.map((text, place) => (
                      <div key={String(place)} className="line text">
                        <span>
                          <Linked text={text} />
                        </span>
                      </div>
                    ))}
                    <Rest of={sent} />
                  </div>
                ))}
                {events.length === 0 && <Note>This game sends none.</Note>}
              </Section>
            </div>
          </>
        )}
      </Given>
    </div>
  );
}
