// The entities, as a table or as a tree.

import { useState } from "react";
import {
  Button,
  Cell,
  Column,
  type Selection,
  Table,
  TableBody,
  TableHeader,
  Row as TableRow,
  ToggleButton,
  Tree,
  TreeItem,
  TreeItemContent,
} from "react-aria-components";
import { useAnswer } from "../answers";
import { questions, type Row, type Rows } from "../api";
import { count, Given, Link, Linked, Note, termFor } from "../parts/basics";
import { Search } from "../parts/Search";
import { go, select, usePlace, whole } from "../place";

/** The most components that have a column. The others are only named. */
const COLUMNS = 6;

export function Entities() {
  const { search = "", from, tree } = usePlace();
  const answer = useAnswer(questions.list(search, whole(from, 0), Boolean(tree) && !search));
  const empty = search
    ? "Nothing matches. Every term must hold, so try with fewer."
    : "There are no entities here. They are listed as soon as some are spawned.";
  return (
    <>
      <Search>
        <ToggleButton isSelected={Boolean(tree)} onChange={(isOn) => go({ tree: isOn ? 1 : "", from: "" })}>
          Tree
        </ToggleButton>
      </Search>
      <Types search={search} />
      <div className="scroll">
        <Given answer={answer}>
          {(page) => (page.rows.length === 0 ? <Note>{empty}</Note> : tree ? <Forest {...page} /> : <List {...page} />)}
        </Given>
      </div>
      <footer>
        <span className="dim">{answer.value?.rows.length ?? 0} shown, by slot</span>
        {from && <Link to={{ from: "" }}>First page</Link>}
        {answer.value?.next != null && <Link to={{ from: answer.value.next }}>Next page</Link>}
      </footer>
    </>
  );
}

/** Each component, as a switch for its term in the search. */
function Types({ search }: { search: string }) {
  const types = useAnswer(questions.types, { every: 1000 }).value ?? [];
  return (
    <div className="types">
      {types.map(({ name, count: holders }) => {
        const term = termFor(name);
        const rest = `${search} `.startsWith(`${term} `) ? search.slice(term.length).trim() : null;
        const isOn = rest !== null && !/^([=<>~]|!=)/.test(rest);
        const toggle = () => go({ search: isOn ? rest : `${term} ${search}`.trim(), from: "" });
        return (
          <ToggleButton key={name} className="chip" isSelected={isOn} onChange={toggle}>
            {name} <span className="dim">{count(holders)}</span>
          </ToggleButton>
        );
      })}
    </div>
  );
}

function useSelection() {
  const { entity } = usePlace();
  const onSelectionChange = (keys: Selection) => {
    const [key] = keys;
    if (typeof key === "string" && /^\d+v\d+$/.test(key)) go(select(key));
  };
  return { selectionMode: "single", selectedKeys: entity ? [entity] : [], onSelectionChange } as const;
}

/** What was searched for comes first, and then the components that the most rows have a value of. */
function columnsOf({ rows, searched }: Rows): string[] {
  const weights = new Map<string, number>();
  for (const [name, text] of rows.flatMap((row) => Object.entries(row.values))) {
    if (text) weights.set(name, (weights.get(name) ?? 0) + (searched.includes(name) ? rows.length + 1 : 1));
  }
  const ranked = [...weights].sort(([a, x], [b, y]) => y - x || a.localeCompare(b));
  return ranked.slice(0, COLUMNS).map(([name]) => name);
}

function List(page: Rows) {
  const columns = columnsOf(page);
  const others = (row: Row) => Object.keys(row.values).filter((name) => !columns.includes(name));
  const hasOthers = page.rows.some((row) => others(row).length > 0);
  return (
    <Table aria-label="Entities" key={`${columns} ${hasOthers}`} {...useSelection()}>
      <TableHeader>
        <Column isRowHeader>Entity</Column>
        {columns.map((name) => (
          <Column key={name}>{name}</Column>
        ))}
        {hasOthers && <Column>Also</Column>}
      </TableHeader>
      <TableBody>
        {page.rows.map((row) => (
          <TableRow key={row.entity} id={row.entity}>
            <Cell>{row.entity}</Cell>
            {columns.map((name) => (
              <Cell key={name}>
                <Linked text={row.values[name] ?? ""} />
              </Cell>
            ))}
            {hasOthers && <Cell className="dim">{others(row).join(" ")}</Cell>}
          </TableRow>
        ))}
      </TableBody>
    </Table>
  );
}

function Forest({ rows }: Rows) {
  const [open, setOpen] = useState(new Set<string | number>());
  return (
    <Tree aria-label="Entities" expandedKeys={open} onExpandedChange={setOpen} {...useSelection()}>
      {rows.map((row) => (
        <Branch key={row.entity} row={row} open={open} tops={rows} />
      ))}
    </Tree>
  );
}

/** An entity can stand only once in a tree, so one that is among the `tops` is left out further down. */
function Branch({ row, open, tops }: { row: Row; open: Set<unknown>; tops: Row[] }) {
  const [from, setFrom] = useState(0);
  const page = useAnswer(open.has(row.entity) ? questions.children(row.entity, from) : null, { every: 500 }).value;
  const children = page?.rows.filter((child) => !tops.some((top) => top.entity === child.entity));
  return (
    <TreeItem id={row.entity} textValue={row.entity} hasChildItems={row.has_children}>
      <TreeItemContent>
        <Button slot="chevron">›</Button>
        <b>{row.entity}</b>
        {Object.entries(row.values).map(([name, text]) => (
          <span key={name}>
            <span className="dim">{name}</span> <Linked text={text} />
          </span>
        ))}
      </TreeItemContent>
      {children?.map((child) => (
        <Branch key={child.entity} row={child} open={open} tops={tops} />
      ))}
      {page && (page.next !== null || from > 0) && (
        <TreeItem id={`${row.entity} more`} textValue="More children">
          <TreeItemContent>
            <Button className="quiet" onPress={() => setFrom(page.next ?? 0)}>
              {page.next === null ? "The first children…" : "The next children…"}
            </Button>
          </TreeItemContent>
        </TreeItem>
      )}
    </TreeItem>
  );
}
