//! The report: one HTML file with its charts drawn in it.

use super::{OnSale, Sample};

const WIDTH: f64 = 880.0;
const HEIGHT: f64 = 200.0;
const BREACHES_SHOWN: usize = 20;

type Series = (&'static str, fn(&Sample) -> Option<f64>);

pub fn render(sale: &OnSale) -> String {
    let figures = sale
        .figures()
        .map(|(name, value)| format!("<div><dt>{name}</dt><dd>{value}</dd></div>"))
        .concat();
    let verdict = match sale.breaches.len() {
        0 => r#"<p class="verdict clean">Checker: clean. No seat was sold twice, and nobody lost their place or got in early.</p>"#.into(),
        count => {
            let item = |breach: &String| format!("<li>{}</li>", breach.replace('&', "&amp;").replace('<', "&lt;"));
            let items: String = sale.breaches.iter().take(BREACHES_SHOWN).map(item).collect();
            format!(r#"<div class="verdict">Checker: {count} breaches<ul>{items}</ul></div>"#)
        }
    };
    let charts = [
        chart(
            "Seats",
            [("sold", |at| Some(at.sold)), ("held", |at| Some(at.held))],
            &sale.samples,
        ),
        chart(
            "The line",
            [
                ("waiting", |at| Some(at.waiting)),
                ("inside", |at| Some(at.inside)),
            ],
            &sale.samples,
        ),
        chart(
            "Hold latency, ms",
            [("p50", |at| at.p50_ms), ("p99", |at| at.p99_ms)],
            &sale.samples,
        ),
    ];
    include_str!("page.html")
        .replace("{figures}", &figures)
        .replace("{charts}", &charts.concat())
        .replace("{verdict}", &verdict)
}

/// Round values from 0 to just past `most`, and the last of them.
fn ticks(most: f64) -> (impl Iterator<Item = f64>, f64) {
    let power = 10_f64.powf((most / 5.0).max(1.0).log10().floor());
    let step = [1.0, 2.0, 5.0]
        .into_iter()
        .find(|times| 6.0 * times * power >= most)
        .unwrap_or(10.0)
        * power;
    let count = (most / step).ceil().max(1.0);
    (
        (0..=count as u32).map(move |tick| f64::from(tick) * step),
        count * step,
    )
}

fn chart(title: &str, series: [Series; 2], samples: &[Sample]) -> String {
    let highest = series
        .iter()
        .flat_map(|(_, value)| samples.iter().filter_map(value))
        .fold(0.0, f64::max);
    let (times, end) = ticks(samples.last().map_or(0.0, |last| last.seconds));
    let (levels, top) = ticks(highest);
    let x = |seconds: f64| WIDTH * seconds / end;
    let y = |value: f64| HEIGHT * (1.0 - value / top);
    let mut drawn = String::new();
    let mut legend = String::new();
    for (level, y) in levels.map(|level| (level, y(level))) {
        drawn += &format!(
            r#"<path class="grid" d="M0 {y:.1}H{WIDTH}"/><text x="-8" y="{y:.1}" dy="4" text-anchor="end">{level}</text>"#
        );
    }
    for time in times {
        drawn += &format!(
            r#"<text x="{:.1}" y="{}" text-anchor="middle">{time} s</text>"#,
            x(time),
            HEIGHT + 20.0
        );
    }
    for ((name, value), class) in series.into_iter().zip(["first", "second"]) {
        let points: String = samples
            .iter()
            .filter_map(|at| Some(format!("{:.1},{:.1} ", x(at.seconds), y(value(at)?))))
            .collect();
        drawn += &format!(r#"<polyline class="{class}" points="{points}"/>"#);
        legend += &format!(r#"<span class="{class}">{name}</span>"#);
    }
    format!(
        r#"<h2>{title}{legend}</h2><svg role="img" aria-label="{title}" viewBox="-60 -10 {} {}">{drawn}</svg>"#,
        WIDTH + 80.0,
        HEIGHT + 40.0
    )
}
