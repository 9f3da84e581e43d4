//! What was measured, as the rows of a Markdown table.

use std::fmt;

/// One contender's measurement in each round.
pub struct Series {
    pub name: &'static str,
    pub values: Vec<f64>,
}

impl Series {
    pub fn new(name: &'static str) -> Self {
        Self { name, values: Vec::new() }
    }

    pub fn median(&self) -> f64 {
        quartiles(self.values.clone())[1]
    }
}

/// The lower quartile, the median and the upper quartile.
fn quartiles(mut values: Vec<f64>) -> [f64; 3] {
    values.sort_by(f64::total_cmp);
    let last = values.len() - 1;
    [values[last / 4], values[last / 2].midpoint(values[last.div_ceil(2)]), values[last - last / 4]]
}

/// clutch or its rival is absent if it was not built or not chosen.
pub struct Measured {
    pub name: &'static str,
    pub unit: &'static str,
    pub target: f64,
    pub clutch: Option<Series>,
    pub rival: Option<Series>,
    pub others: Vec<Series>,
    pub note: String,
}

impl Measured {
    /// The quartiles of clutch's ratio to its rival in the same round.
    pub fn ratio(&self) -> Option<[f64; 3]> {
        let rounds = self.clutch.as_ref()?.values.iter().zip(&self.rival.as_ref()?.values);
        Some(quartiles(rounds.map(|(ours, theirs)| ours / theirs).collect()))
    }
}

pub fn heading(title: &str) -> String {
    format!(
        "| {title} | clutch | Against | Ratio | Quartiles | Target | | Others | Note |\n\
         |---|--:|--:|--:|--:|--:|---|---|---|"
    )
}

/// The median, to three significant digits.
fn short(series: &Series) -> String {
    let value = series.median();
    format!("{value:.*}", [100.0, 10.0].iter().filter(|&&bound| value < bound).count())
}

impl fmt::Display for Measured {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, unit, target, note, .. } = self;
        let ours = self.clutch.as_ref().map(|ours| format!("{} {unit}", short(ours)));
        let theirs = self.rival.as_ref().map(|rival| format!("{} {}", short(rival), rival.name));
        write!(f, "| {name} | {} | {} ", ours.unwrap_or_default(), theirs.unwrap_or_default())?;
        match self.ratio() {
            Some([low, ratio, high]) => {
                let verdict = if ratio <= *target { "met" } else { "**missed**" };
                write!(f, "| {ratio:.2} | {low:.2} to {high:.2} | {target:.2} | {verdict} ")?;
            }
            None => write!(f, "| | | {target:.2} | ")?,
        }
        let others =
            Vec::from_iter(self.others.iter().map(|other| format!("{} {}", other.name, short(other))));
        write!(f, "| {} | {note} |", others.join(", "))
    }
}
