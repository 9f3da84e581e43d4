// The side panel: the selected entity, and the chosen field.

import { useState } from "react";
import { Button } from "react-aria-components";
import { useAnswer } from "../answers";
import { questions, type Relation, type Shown, type Some } from "../api";
import { useGame } from "../game";
import { select, usePlace } from "../place";
import { Given, Handle, Link, Linked, Note, Rest, Section } from "./basics";
import { Value } from "./Fields";
import { History } from "./History";

export function Details() {
  const { entity, owner = "", path } = usePlace();
  return (
    <aside aria-label="Details">
      <div className="scroll">
        {entity ? (
          <Entity key={entity} entity={entity} />
        ) : (
          <Note>Select an entity to see all that it has. Then choose the name of a field to see its history.</Note>
        )}
      </div>
      {path && (
        <div className="history">
          <History key={`${owner} ${path}`} field={{ owner, path }} />
        </div>
      )}
    </aside>
  );
}

function Entity({ entity }: { entity: string }) {
  const [answer, { status, tick }] = [useAnswer(questions.entity(entity)), useGame()];
  return (
    <>
      <header>
        <h2>Entity {entity}</h2>
        <Link to={select("")}>close</Link>
      </header>
      <Given answer={answer}>
        {(details) =>
          details ? (
            <>
              <Section title="Components">
                {details.components.map((shown) => (
                  <Value key={shown.name} owner={entity} shown={shown} />
                ))}
                {details.components.length === 0 && <Note>It has none.</Note>}
              </Section>
              {details.parent && (
                <Section title="Parent">
                  <Handles of={{ first: [details.parent], count: 1 }} />
                </Section>
              )}
              {details.children.count > 0 && (
                <Section title="Children">
                  <Handles of={details.children} />
                </Section>
              )}
              {details.relations.map((relation) => (
                <Edges key={relation.name} entity={entity} relation={relation} />
              ))}
            </>
          ) : (
            <Note>
              It is not alive{tick === undefined ? " any more." : ` at tick ${tick}. Its life says when it is.`}
            </Note>
          )
        }
      </Given>
      {status.kind === "tape" && <Life entity={entity} start={status.start} />}
    </>
  );
}

function Handles({ of, title }: { of: Some<string>; title?: string }) {
  return (
    <p className="handles text">
      {title && <span className="dim">{title}</span>}
      {of.first.map((entity) => (
        <Handle key={entity} entity={entity} />
      ))}
      <Rest of={of} />
    </p>
  );
}

/** Whether there is nothing to show of it but the name of its type. */
const isBare = ({ lines }: Shown) => lines?.length === 1 && lines[0]?.kind === "group";

function Edges({ entity, relation: { name, targets, sources } }: { entity: string; relation: Relation }) {
  return (
    <Section title={name}>
      {targets.first.map(({ entity: target, value }) => (
        <div key={target}>
          <Handles title="to" of={{ first: [target], count: 1 }} />
          {value && !isBare(value) && <Value owner={`${entity}>${target}`} shown={value} />}
        </div>
      ))}
      <Rest of={targets} />
      {sources.count > 0 && <Handles title="from" of={sources} />}
    </Section>
  );
}

function Life({ entity, start }: { entity: string; start: number }) {
  const [isOpen, setOpen] = useState(false);
  const answer = useAnswer(isOpen ? questions.life(entity) : null, { tick: null });
  return (
    <Section title="Life">
      {isOpen ? (
        <Given answer={answer}>
          {({ moments, is_cut }) => (
            <ol className="life">
              {moments.map(({ tick, what, gains, loses }) => (
                <li key={tick}>
                  <Link to={{ tick }}>{tick === start ? "at the start" : `in tick ${tick - 1}`}</Link>
                  <span>
                    {what !== "changes" && <b>{what} </b>}
                    <ins>
                      <Linked text={gains.map((gain) => `+ ${gain} `).join("")} />
                    </ins>
                    {what === "changes" && (
                      <del>
                        <Linked text={loses.map((loss) => `− ${loss} `).join("")} />
                      </del>
                    )}
                  </span>
                </li>
              ))}
              {is_cut && <li className="dim">Later changes are left out.</li>}
              {moments.length === 0 && <li className="dim">It is never alive on this tape.</li>}
            </ol>
          )}
        </Given>
      ) : (
        <Button onPress={() => setOpen(true)}>Trace its life</Button>
      )}
    </Section>
  );
}
