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
        println!("{}", serde_json::to_string_pretty(report).expect("reports are plain JSON"));
    } else if breaches.is_empty() {
        println!("{}\nchecker: clean", report.text());
    } else {
        println!("{}\nchecker: {} breaches", report.text(), breaches.len());
        breaches.iter().take(BREACHES_SHOWN).for_each(|breach| println!("  {breach}"));
    }
    breaches.is_empty()
}

pub fn table(header: impl Into<Row>, rows: impl IntoIterator<Item: Into<Row>>) -> String {
    Table::new().load_preset(presets::ASCII_MARKDOWN).set_header(header).add_rows(rows).to_string()
}

/// Drawn only on a terminal.
pub fn progress(steps: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:40} {pos}/{len} {msg}").expect("the template is valid");
    ProgressBar::new(steps).with_style(style).with_finish(ProgressFinish::AndClear)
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
