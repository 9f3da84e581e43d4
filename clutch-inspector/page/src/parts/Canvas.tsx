// A Chart.js chart of points, which may be joined by lines.

import {
  Chart,
  type ChartDataset,
  type ChartOptions,
  LinearScale,
  LineElement,
  PointElement,
  ScatterController,
  Tooltip,
} from "chart.js";
import { useEffect, useRef } from "react";

Chart.register(LinearScale, LineElement, PointElement, ScatterController, Tooltip);
// These greys can be read on light and on dark.
Chart.defaults.color = "#7d8590";
Chart.defaults.borderColor = "#7d859030";

type Props = { label: string; datasets: ChartDataset<"scatter">[]; options: ChartOptions<"scatter"> };

export function Canvas({ label, datasets, options }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const chart = useRef<Chart<"scatter">>(null);

  useEffect(() => {
    chart.current = canvas.current && new Chart(canvas.current, { type: "scatter", data: { datasets: [] } });
    return () => chart.current?.destroy();
  }, []);

  useEffect(() => {
    if (!chart.current) return;
    chart.current.data.datasets = datasets;
    chart.current.options = { animation: false, maintainAspectRatio: false, ...options };
    chart.current.update();
  }, [datasets, options]);

  return (
    <div className="canvas">
      <canvas ref={canvas} role="img" aria-label={label} />
    </div>
  );
}
