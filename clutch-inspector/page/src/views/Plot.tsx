// Two numeric fields against each other, coloured by a third.

import { useAnswer } from "../answers";
import { type Point, questions } from "../api";
import { count, Given, Note } from "../parts/basics";
import { Canvas } from "../parts/Canvas";
import { Search } from "../parts/Search";
import { go, select, usePlace } from "../place";

/** For a few whole numbers, such as teams. They can be told apart with the common kinds of colour blindness. */
const PALETTE = ["#4c8dff", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b5a800", "#8f6fe0"];
const UNCOLOURED = "#7d8590";

export function Plot() {
  const place = usePlace();
  const numbers = useAnswer(questions.types, { every: 2000 }).value?.flatMap((type) => type.numbers) ?? [];
  // A pair such as `Position.x` and `Position.y` is the likeliest wish.
  const isPair = (path: string, place: number) => numbers[place + 1] === path.replace(/x$/, "y").replace(/0$/, "1");
  const pair = Math.max(0, numbers.findIndex(isPair));
  const [x, y, colour] = [place.x ?? numbers[pair], place.y ?? numbers[pair + 1] ?? numbers[pair], place.colour];
  const axes = [x, y, colour].flatMap((axis) => axis ?? []);
  const answer = useAnswer(x && y ? questions.plot(place.search ?? "", axes) : null, { every: 400 });

  const chooser = (key: "x" | "y" | "colour", label: string, chosen: string | undefined) => (
    <label>
      {label}
      <select value={chosen ?? ""} onChange={(event) => go({ x: x ?? "", y: y ?? "", [key]: event.target.value })}>
        {key === "colour" && <option value="">nothing</option>}
        {[...new Set([...numbers, ...axes])].map((path) => (
          <option key={path}>{path}</option>
        ))}
      </select>
    </label>
  );
  return (
    <>
      <Search />
      <div className="toolbar">
        {chooser("x", "Across", x)}
        {chooser("y", "Up", y)}
        {chooser("colour", "Colour", colour)}
      </div>
      {x && y ? (
        <Given answer={answer}>
          {({ points, next }) =>
            points.length > 0 ? (
              <Scatter points={points} isSample={next !== null} titles={[x, y]} selected={place.entity} />
            ) : (
              <Note>No entity that matches has both of these. Choose other fields, or clear the search.</Note>
            )
          }
        </Given>
      ) : (
        <Note>There is nothing to plot until some entity has a component with a number and Serialize.</Note>
      )}
    </>
  );
}

/** The colour of each value, and the values for the legend. */
function colouring(points: Point[]): { paint: (value: number | null) => string; legend: number[] } {
  const values = [...new Set(points.flatMap((point) => point[3] ?? []))].sort((a, b) => a - b);
  const [low = 0, high = 0] = [values[0], values.at(-1)];
  if (values.every((value) => Number.isInteger(value) && value >= 0 && value < PALETTE.length)) {
    return { paint: (value) => PALETTE[value ?? (values.length ? -1 : 0)] ?? UNCOLOURED, legend: values };
  }
  const paint = (value: number | null) => {
    const share = ((value ?? 0) - low) / (high - low || 1);
    return value === null ? UNCOLOURED : `hsl(${Math.round(265 - 220 * share)}, 70%, ${Math.round(58 - 12 * share)}%)`;
  };
  return { paint, legend: [...new Set([0, 0.25, 0.5, 0.75, 1].map((share) => low + share * (high - low)))] };
}

type ScatterProps = { points: Point[]; isSample: boolean; titles: [string, string]; selected: string | undefined };

function Scatter({ points, isSample, titles, selected }: ScatterProps) {
  const { paint, legend } = colouring(points);
  const dataOf = (points: Point[]) => points.map(([, x, y]) => ({ x, y }));
  const axis = (text: string) => ({ title: { display: true, text } });
  return (
    <>
      <Canvas
        label={`${titles[1]} against ${titles[0]}`}
        datasets={[
          {
            data: dataOf(points),
            backgroundColor: points.map((point) => paint(point[3])),
            borderWidth: 0,
            pointRadius: points.length > 500 ? 2.5 : 4,
            pointHitRadius: 4,
          },
          {
            data: dataOf(points.filter(([entity]) => entity === selected)),
            backgroundColor: "transparent",
            borderColor: "#f0263c",
            borderWidth: 2,
            pointRadius: 9,
            order: -1,
          },
        ]}
        options={{
          scales: { x: axis(titles[0]), y: axis(titles[1]) },
          interaction: { mode: "nearest", intersect: false },
          plugins: {
            tooltip: {
              filter: ({ datasetIndex }) => datasetIndex === 0,
              callbacks: { title: ([item]) => (item && points[item.dataIndex]?.[0]) ?? "" },
            },
          },
          onClick: (_, elements) => {
            const point = points[elements.find(({ datasetIndex }) => datasetIndex === 0)?.index ?? -1];
            if (point) go(select(point[0]));
          },
        }}
      />
      <footer>
        <span className="dim">
          {isSample && "An even sample of "}
          {count(points.length)} points. Click one to select its entity.
        </span>
        {legend.map((value) => (
          <span key={value} className="key">
            <i style={{ background: paint(value) }} />
            {Number(value.toPrecision(4))}
          </span>
        ))}
      </footer>
    </>
  );
}
