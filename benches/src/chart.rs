//! The ratios as a bar chart.

use crate::report::Measured;

const LABELS: f64 = 330.0;
/// Pixels for a ratio of one.
const SCALE: f64 = 250.0;
const LONGEST: f64 = 1.6;
const LINE: usize = 20;

pub fn svg(rows: &[Measured]) -> String {
    let rows =
        Vec::from_iter(rows.iter().filter_map(|row| Some((row, row.ratio()?[1], row.rival.as_ref()?.name))));
    let (height, even) = (LINE * rows.len() + 50, LABELS + SCALE);
    let bars = rows.iter().zip((36..).step_by(LINE)).map(|(&(row, ratio, rival), y)| {
        let name = row.name.replace('`', "");
        let (width, target) = (ratio.min(LONGEST) * SCALE, LABELS + row.target * SCALE);
        let (colour, value) = (if ratio <= 1.0 { "#2a7ab0" } else { "#d9822b" }, (LABELS + width).max(target) + 6.0);
        format!(
            "<g transform='translate(0 {y})'><text x='{}' y='11' text-anchor='end'>{name}</text>\
             <rect x='{LABELS}' width='{width:.1}' height='14' fill='{colour}'/><path d='M{target:.1} -1v16' stroke='#000' stroke-width='2'/>\
             <text x='{value:.1}' y='11'>{ratio:.2} of {rival}</text></g>\n",
            LABELS - 8.0
        )
    });
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='900' height='{height}' font-family='sans-serif' font-size='12'>\n\
         <rect width='100%' height='100%' fill='#fff'/>\n\
         <text x='450' y='18' text-anchor='middle' font-weight='bold'>clutch divided by the peer. Shorter is better; the tick is the target, the dashed line a draw.</text>\n\
         <path d='M{even} 28V{}' stroke='#888' stroke-dasharray='3'/>\n{}</svg>\n",
        height - 10,
        bars.collect::<String>()
    )
}
