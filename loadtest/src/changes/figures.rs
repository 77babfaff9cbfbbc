//! What the runs measured, and the targets that it is held to.

use serde::Serialize;

use crate::report::{self, Goal, Report, median, median_ratio};

const MIN_SPEED_UP: f64 = 3.0;
const MAX_OTHER_SALES_P99_MS: f64 = 50.0;
const MAX_CALL_PERCENT: f64 = 110.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    This,
    Other,
}

impl std::fmt::Display for Side {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::This => "this build",
            Self::Other => "the other build",
        })
    }
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// So many a second.
    Rate,
    /// Seconds that work in the background took.
    Time,
    /// Milliseconds, on another show during that work.
    OtherSalesP99,
    /// One call's median milliseconds.
    Call,
}

impl Kind {
    fn format(self, value: f64) -> String {
        match self {
            Self::Rate => format!("{value:.0}"),
            Self::Time => format!("{value:.2} s"),
            Self::OtherSalesP99 => format!("{value:.1} ms"),
            Self::Call => format!("{value:.3} ms"),
        }
    }
}

/// What one run on one build found.
#[derive(Default)]
pub struct Sample {
    figures: Vec<(&'static str, Kind, f64)>,
    pub is_void: bool,
    pub breaches: Vec<String>,
}

impl Sample {
    pub fn add(&mut self, name: &'static str, kind: Kind, value: f64) {
        self.figures.push((name, kind, value));
    }
}

/// One figure in each round.
#[derive(Serialize)]
struct Series {
    name: &'static str,
    kind: Kind,
    this_build: Vec<f64>,
    /// Empty without `--against`.
    other_build: Vec<f64>,
}

impl Series {
    /// How many times as fast this build is; for a call, its latency as a percentage of the other's.
    fn ratio(&self) -> Option<f64> {
        if self.other_build.is_empty() {
            return None;
        }
        let this = self.this_build.iter().copied();
        let other = self.other_build.iter().copied();
        match self.kind {
            Kind::Rate => Some(median_ratio(this, other)),
            Kind::Time => Some(median_ratio(other, this)),
            Kind::Call => Some(100.0 * median_ratio(this, other)),
            Kind::OtherSalesP99 => None,
        }
    }

    fn row(&self) -> Vec<String> {
        let mut row = vec![self.name.to_owned()];
        for rounds in [&self.this_build, &self.other_build] {
            if !rounds.is_empty() {
                row.push(self.kind.format(median(rounds.iter().copied())));
            }
        }
        if let Some(ratio) = self.ratio() {
            row.push(match self.kind {
                Kind::Call => format!("{ratio:.0}% of the time"),
                _ => format!("{ratio:.2}x as fast"),
            });
        }
        row
    }
}

#[derive(Default, Serialize)]
pub struct Changes {
    series: Vec<Series>,
    goals: Vec<Goal>,
    /// Of this build. The other is not held to any target.
    void_runs: Vec<String>,
    breaches: Vec<String>,
}

impl Changes {
    pub fn add(&mut self, run_name: &str, side: Side, sample: Sample) {
        for (name, kind, value) in sample.figures {
            let series = self.series_named(name, kind);
            match side {
                Side::This => series.this_build.push(value),
                Side::Other => series.other_build.push(value),
            }
        }
        if sample.is_void && side == Side::This {
            self.void_runs.push(run_name.into());
        }
        for breach in sample.breaches {
            self.breaches.push(format!("{run_name}: {breach}"));
        }
    }

    fn series_named(&mut self, name: &'static str, kind: Kind) -> &mut Series {
        let known = self.series.iter().position(|series| series.name == name);
        let index = known.unwrap_or(self.series.len());
        if known.is_none() {
            self.series.push(Series {
                name,
                kind,
                this_build: vec![],
                other_build: vec![],
            });
        }
        &mut self.series[index]
    }

    /// Once every sample is in.
    pub fn set_goals(&mut self) {
        let mut goals = Vec::new();
        let mut call_percents: Vec<f64> = Vec::new();
        for series in &self.series {
            let name = series.name;
            match (series.kind, series.ratio()) {
                (Kind::OtherSalesP99, _) => {
                    let p99_ms = median(series.this_build.iter().copied());
                    goals.push(Goal::at_most(name, p99_ms, MAX_OTHER_SALES_P99_MS, " ms"));
                }
                (Kind::Rate | Kind::Time, Some(speed_up)) => {
                    goals.push(Goal::at_least(name, speed_up, MIN_SPEED_UP, "x"));
                }
                (Kind::Call, Some(percent)) => call_percents.push(percent),
                (_, None) => {}
            }
        }
        if let Some(worst) = call_percents.into_iter().reduce(f64::max) {
            let name = "the worst call's latency, as a share of the other build's";
            goals.push(Goal::at_most(name, worst, MAX_CALL_PERCENT, "%"));
        }
        self.goals = goals;
    }
}

impl Report for Changes {
    fn text(&self) -> String {
        let mut header = vec!["measure", "this build"];
        if self
            .series
            .iter()
            .any(|series| !series.other_build.is_empty())
        {
            header.extend(["the other build", "ratio"]);
        }
        let mut parts = vec![report::table(header, self.series.iter().map(Series::row))];
        if !self.goals.is_empty() {
            parts.push(report::goals(&self.goals));
        }
        for run in &self.void_runs {
            parts.push(format!(
                "VOID: {run}: over 0.1% of the other show's sales failed"
            ));
        }
        parts.join("\n\n")
    }

    fn breaches(&self) -> &[String] {
        &self.breaches
    }

    fn meets_targets(&self) -> bool {
        self.void_runs.is_empty() && self.goals.iter().all(Goal::is_met)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each figure is a name, this build's value and the other's.
    fn meets_targets(kind: Kind, figures: &[(&'static str, f64, f64)]) -> bool {
        let mut changes = Changes::default();
        for &(name, this, other) in figures {
            for (side, value) in [(Side::This, this), (Side::Other, other)] {
                let mut sample = Sample::default();
                sample.add(name, kind, value);
                changes.add("run", side, sample);
            }
        }
        changes.set_goals();
        changes.meets_targets()
    }

    #[test]
    fn a_rate_must_treble_and_a_time_fall_to_a_third() {
        assert!(meets_targets(Kind::Rate, &[("rate", 30.0, 10.0)]));
        assert!(!meets_targets(Kind::Rate, &[("rate", 29.0, 10.0)]));
        assert!(meets_targets(Kind::Time, &[("time", 10.0, 30.0)]));
        assert!(!meets_targets(Kind::Time, &[("time", 30.0, 10.0)]));
    }

    #[test]
    fn the_worst_call_decides() {
        let hold = ("hold", 1.0, 2.0);
        assert!(meets_targets(Kind::Call, &[hold, ("swap", 1.05, 1.0)]));
        assert!(!meets_targets(Kind::Call, &[hold, ("swap", 1.2, 1.0)]));
    }

    #[test]
    fn only_this_builds_p99_is_held_to_a_target() {
        assert!(meets_targets(Kind::OtherSalesP99, &[("p99", 49.0, 900.0)]));
        assert!(!meets_targets(Kind::OtherSalesP99, &[("p99", 51.0, 900.0)]));
    }
}
