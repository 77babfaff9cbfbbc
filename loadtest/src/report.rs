//! Tables, JSON and progress bars.

use std::time::Duration;

use comfy_table::{Row, Table, presets};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tokio_util::task::AbortOnDropHandle;

const BREACHES_SHOWN: usize = 10;

pub trait Report: serde::Serialize {
    fn text(&self) -> String;
    fn breaches(&self) -> &[String];
}

/// Returns whether the checker found nothing.
pub fn print(report: &impl Report, as_json: bool) -> bool {
    let breaches = report.breaches();
    if as_json {
        println!(
            "{}",
            serde_json::to_string_pretty(report).expect("reports are plain JSON")
        );
    } else if breaches.is_empty() {
        println!("{}\nchecker: clean", report.text());
    } else {
        println!("{}\nchecker: {} breaches", report.text(), breaches.len());
        breaches
            .iter()
            .take(BREACHES_SHOWN)
            .for_each(|breach| println!("  {breach}"));
    }
    breaches.is_empty()
}

pub fn table(header: impl Into<Row>, rows: impl IntoIterator<Item: Into<Row>>) -> String {
    Table::new()
        .load_preset(presets::ASCII_MARKDOWN)
        .set_header(header)
        .add_rows(rows)
        .to_string()
}

/// Drawn only on a terminal.
pub fn progress(steps: u64) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{bar:40} {pos}/{len} {msg}").expect("the template is valid");
    ProgressBar::new(steps)
        .with_style(style)
        .with_finish(ProgressFinish::AndClear)
}

/// Runs until dropped.
pub fn timed_progress(seconds: u32) -> AbortOnDropHandle<()> {
    AbortOnDropHandle::new(tokio::spawn(async move {
        let bar = progress(seconds.into()).with_message("s");
        for second in 0.. {
            bar.set_position(second.min(seconds).into());
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }))
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

/// A figure beside what it must be.
#[derive(serde::Serialize)]
pub struct Goal {
    name: &'static str,
    measured: f64,
    must: f64,
    aim: Option<f64>,
    unit: &'static str,
    higher_is_better: bool,
}

impl Goal {
    pub fn at_least(name: &'static str, measured: f64, must: f64, unit: &'static str) -> Self {
        Self {
            name,
            measured,
            must,
            aim: None,
            unit,
            higher_is_better: true,
        }
    }

    pub fn at_most(name: &'static str, measured: f64, must: f64, unit: &'static str) -> Self {
        Self {
            higher_is_better: false,
            ..Self::at_least(name, measured, must, unit)
        }
    }

    pub fn aiming_at(self, aim: f64) -> Self {
        Self {
            aim: Some(aim),
            ..self
        }
    }
}

pub fn goals(goals: &[Goal]) -> String {
    let rows = goals.iter().map(
        |&Goal {
             name,
             measured,
             must,
             aim,
             unit,
             higher_is_better,
         }| {
            let reaches = |goal: f64| {
                if higher_is_better {
                    measured >= goal
                } else {
                    measured <= goal
                }
            };
            let verdict = match (aim.is_some_and(reaches), reaches(must)) {
                (true, _) => "aim met",
                (false, true) => "must met",
                (false, false) => "MISSED",
            };
            let digits = if measured >= 10.0 || unit.is_empty() {
                0
            } else {
                2
            };
            let aim = aim.map(|aim| format!("{aim}{unit}")).unwrap_or_default();
            [
                name.into(),
                format!("{measured:.digits$}{unit}"),
                format!("{must}{unit}"),
                aim,
                verdict.into(),
            ]
        },
    );
    table(["target", "measured", "must", "aim", ""], rows)
}

#[derive(Default, serde::Serialize)]
pub struct Findings {
    pub goals: Vec<Goal>,
    pub breaches: Vec<String>,
}

impl Report for Findings {
    fn text(&self) -> String {
        goals(&self.goals)
    }

    fn breaches(&self) -> &[String] {
        &self.breaches
    }
}
