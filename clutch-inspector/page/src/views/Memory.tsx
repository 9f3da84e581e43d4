// The tables, largest first.

import { useAnswer } from "../answers";
import { questions } from "../api";
import { count, Given, Link, Note, termFor } from "../parts/basics";

const size = (bytes: number) => (bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`);

export function Memory() {
  return (
    <Given answer={useAnswer(questions.tables, { every: 1000 })}>
      {({ count: tables, bytes: total, largest }) => (
        <>
          <div className="scroll">
            <table aria-label="Tables" className="memory">
              <thead>
                <tr>
                  <th>Memory</th>
                  <th>Entities</th>
                  <th>Components</th>
                </tr>
              </thead>
              <tbody>
                {largest.map(({ types, rows, bytes, sparse }) => (
                  <tr key={`${types} ${sparse}`}>
                    <td>
                      {size(bytes)}
                      <div className="bar" style={{ width: `${(100 * bytes) / (largest[0]?.bytes ?? 1)}%` }} />
                    </td>
                    <td>{count(rows)}</td>
                    <td>
                      <Link to={{ view: "", from: "", search: types.map(termFor).join(" ") }}>
                        {types.join(" ") || "(none)"}
                      </Link>
                      {sparse && <span className="badge">sparse</span>}
                    </td>
                  </tr>
                ))}
              </tbody>
            </table>
            {tables === 0 && <Note>There are no tables until an entity is spawned.</Note>}
          </div>
          <footer className="dim">
            {size(total)} in {count(tables)} tables, with their spare room. What the values own is not counted.
          </footer>
        </>
      )}
    </Given>
  );
}
